import * as z from "zod";

// Imported before any schema is built. A process checks too few messages to earn back the time of compiling them.
z.config({ jitless: true });

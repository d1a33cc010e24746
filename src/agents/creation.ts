import * as z from "zod";

export const CREATE_TOOL_DESCRIPTION =
  "Save a reusable agent as a Markdown file. Use it when the user asks for a new agent; for one-off work, give a task its own instructions instead. The agent can be run by name at once.";

const words = z.string().regex(/\S/, "must not be blank");

export const creationSchema = z.strictObject({
  name: words.describe("Short, such as todo-hunter. It is also the file's name"),
  description: words.describe("What the agent is for, in a sentence"),
  instructions: words.describe("Its system prompt: how to work, and what to report"),
  tools: z
    .array(words)
    .optional()
    .describe(
      "The only tools it may use, such as read, grep, find, ls, git, edit, write, bash. Omit for pi's defaults",
    ),
  model: words.optional().describe("provider/id. Omit unless the user names one"),
  scope: z.enum(["project", "user"]).optional().describe("project by default"),
  overwrite: z.boolean().optional().describe("Replace an agent of this name. Only if the user asks"),
});

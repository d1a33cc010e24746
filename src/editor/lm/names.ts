import { CREATE_TOOL } from "../../protocol/tools.ts";

/** The vendor under which the editor sees pi's models. */
export const PI_VENDOR = "pi";
/** It follows pi's default, so the picker keeps its choice when that changes, and has an entry before pi has ever run. */
export const DEFAULT_ID = "default";
export const OPEN_CHAT = "workbench.action.chat.open";
export const RUN_TOOL = "run_subagents";
/** Delegation and authoring reach a child only through the dispatcher's own gates. */
export const OUR_LM_TOOLS: readonly string[] = [RUN_TOOL, CREATE_TOOL];

import type { EditorPort, HostTool } from "../../dispatch/ports.ts";
import type { Services } from "../services.ts";
import { registerApprovalCarry } from "./approval-carry.ts";
import { registerAssistance } from "./assistance.ts";
import { registerAuthoringCommands } from "./commands.ts";
import { registerCreateTool } from "./create-tool.ts";
import { registerDiagnostics } from "./diagnostics.ts";

export function registerAuthoring(services: Services, editor: EditorPort): { createSubagent: HostTool } {
  registerDiagnostics(services);
  registerAssistance(services);
  registerApprovalCarry(services);
  registerAuthoringCommands(services);
  return { createSubagent: registerCreateTool(services, editor) };
}

import type { EditorPort, HostTool } from "../../dispatch/ports.ts";
import { diagnosticsTool, symbolsTool } from "./code-tools.ts";
import { createEditorModels, type EditorModels } from "./editor-models.ts";
import { editorTool } from "./editor-tools.ts";

export interface Editor extends EditorPort, EditorModels {
  /** Our own tools that only the editor can serve. */
  tools: HostTool[];
}

/** What the editor lends to a child: its language models and its tools. */
export function createEditorPort(): Editor {
  return { ...createEditorModels(), tool: editorTool, tools: [diagnosticsTool, symbolsTool] };
}

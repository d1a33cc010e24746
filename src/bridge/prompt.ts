import { dirname } from "node:path";
import { piAgentDir } from "../pi/paths.ts";
import type { Bridge } from "./state.ts";

export function shapePrompt(bridge: Bridge): void {
  bridge.pi.on("before_agent_start", (event) => {
    const { binding } = bridge;
    if (!binding) return undefined;
    const options = event.systemPromptOptions;
    options.contextFiles = options.contextFiles.filter(({ path }) => {
      return binding.contextFiles === "all" || (binding.contextFiles === "project" && dirname(path) !== piAgentDir());
    });
    options.skills = options.skills
      .filter(({ name }) => binding.skills.includes(name))
      .map((skill) => ({ ...skill, disableModelInvocation: false }));

    if (binding.systemPrompt === "replace" && binding.prompt) {
      options.customPrompt = binding.prompt;
      options.appendSystemPrompt = "";
      return { systemPrompt: withoutTrailer(event.systemPrompt) };
    }
    options.customPrompt ??= preambleAndRules(event.systemPrompt);
    options.appendSystemPrompt = [options.appendSystemPrompt, binding.prompt].filter(Boolean).join("\n\n");
    return undefined;
  });
}

/** pi's own prompt, less the guide to its docs and the list that repeats the tools' descriptions. */
function preambleAndRules(prompt: string): string | undefined {
  const docs = prompt.indexOf("\n\n<docs>\n");
  return docs === -1 ? undefined : prompt.slice(0, docs).replace(/\n\n<tools>\n.*?\n<\/tools>/s, "");
}

/** pi ends every prompt with the model's name and the folder. */
function withoutTrailer(prompt: string): string {
  return prompt.replace(/(\n\n<model>\n.*\n<\/model>)?\n\n<cwd>\n.*\n<\/cwd>$/, "");
}

import { resolveCliModel } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { chooseModel, modelWish } from "../../src/policy/model.ts";
import { modelName } from "../../src/protocol/models.ts";

const models = [
  "anthropic/claude-sonnet-4-5",
  "anthropic/claude-sonnet-4-5-20250929",
  "anthropic/claude-sonnet-4-0",
  "anthropic/claude-haiku-4-5",
  "openai/gpt-5",
  "openai/gpt-5-mini",
  "azure/gpt-5",
  "router/moonshot/kimi-k2",
  "ollama/qwen3:8b",
].map((name) => {
  const [provider, ...rest] = name.split("/");
  const id = rest.join("/");
  return {
    provider: provider!,
    id,
    name: id,
    contextWindow: 1,
    maxOutputTokens: 1,
    images: false,
    pricing: "priced" as const,
  };
});

function choose(pattern: string, provider?: string) {
  const { model, thinking } = chooseModel("a", { pattern, origin: "file" }, { models, savedDefault: { provider } });
  return [modelName(model), thinking];
}

test.each([
  "sonnet",
  "Haiku:high",
  "anthropic/sonnet",
  "claude-sonnet-4-5-20250929",
  "OpenAI/gpt-5:off",
  "moonshot/kimi-k2",
  "qwen3:8b",
  "qwen3:8b:low",
  "mini",
])("%s means what it means to pi", (pattern) => {
  const modelRuntime = { getModels: () => models, hasConfiguredAuth: () => true } as any;
  const { model, thinkingLevel } = resolveCliModel({ cliModel: pattern, modelRuntime });
  expect(choose(pattern)).toEqual([modelName(model!), thinkingLevel]);
});

test("a bare name prefers the default provider, and asks if several others have it", () => {
  expect(choose("gpt-5", "azure")[0]).toBe("azure/gpt-5");
  expect(() => choose("gpt-5", "anthropic")).toThrow("could be openai/gpt-5 or azure/gpt-5");
});

test.each(["openai/typo", "google/gpt-5", "sonnet:loud", "openai/", " "])("%j matches nothing", (pattern) => {
  expect(() => choose(pattern)).toThrow("not one that you can reach");
});

test("the model comes from the first source that names one", () => {
  const sources: any = {
    call: "call",
    agent: { name: "constructor", model: "file" },
    caller: "caller",
    settings: { agentModels: { constructor: "setting" }, defaultModel: "default" },
    savedDefault: { provider: "p", model: "saved" },
  };
  const removals = [
    () => delete sources.call,
    () => (sources.settings.agentModels = {}),
    () => delete sources.agent.model,
    () => delete sources.settings.defaultModel,
    () => delete sources.caller,
    () => (sources.savedDefault = {}),
  ];
  expect(modelWish({ ...sources, call: "Inherit" }).pattern).toBe("default");
  const patterns = removals.map((remove) => [modelWish(sources).pattern, remove()][0]);
  expect(patterns).toEqual(["call", "setting", "file", "default", "caller", "p/saved"]);
  expect(modelWish(sources)).toEqual({ origin: "pi's pick" });
});

import { toAgentInfo, winners } from "../agents/lookup.ts";
import type { Api } from "../protocol/api.ts";
import type { Services } from "./services.ts";
import { workspaceListings } from "./workspace.ts";

export function createApi(
  { catalog, dispatcher }: Pick<Services, "catalog" | "dispatcher">,
  history: Pick<Api, "stats">,
): Api {
  return {
    async agents() {
      const listings = await workspaceListings(catalog);
      const files = new Map(listings.flatMap(({ agents }) => agents.map((agent) => [agent.file, agent])));
      const hidden = new Set(
        listings.flatMap(({ agents }) => {
          const named = new Set(winners(agents));
          return agents.flatMap((agent) => (named.has(agent) ? [] : [agent.file]));
        }),
      );
      const infos = [...files.values()].map((agent) => ({ ...toAgentInfo(agent), shadowed: hidden.has(agent.file) }));
      return infos.toSorted((a, b) => Number(a.shadowed) - Number(b.shadowed));
    },
    run: (dispatch, options) => dispatcher.run(dispatch, { signal: options?.signal }),
    stats: () => history.stats(),
  };
}

import { toAgentInfo } from "../agents/lookup.ts";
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
      return [...new Map(listings.flatMap(({ agents }) => agents.map((agent) => [agent.file, agent]))).values()].map(
        toAgentInfo,
      );
    },
    run: (dispatch, options) => dispatcher.run(dispatch, { signal: options?.signal }),
    stats: () => history.stats(),
  };
}

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Binding, bridgeMethods, hostMethods } from "../protocol/bridge.ts";
import type { Peer } from "../protocol/peer.ts";

/** What the bridge's parts share. A process goes through the phases once. */
export interface Bridge {
  pi: ExtensionAPI;
  host: Peer<typeof hostMethods, typeof bridgeMethods>;
  phase: "spare" | "running" | "done";
  binding?: Binding;
  /** Tools are withdrawn for the last turn of a budget. */
  lastTurn: boolean;
  /** Every host tool that any binding has registered, since pi cannot unregister one. */
  hostTools: Set<string>;
}

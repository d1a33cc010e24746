import type { ReplyEnd } from "../pi/records.ts";
import type { Cure } from "../protocol/cure.ts";
import type { Outcome } from "../protocol/run-events.ts";

/** How a run ended that nobody stopped. Only a whole answer is `ok`. */
export function outcomeOf(reply: ReplyEnd | undefined, agent: string | undefined): Outcome {
  const failed = (error: string, cure: Cure): Outcome => ({ status: "failed", error, cure });
  const otherModel: Cure = { kind: "choose-model", agent };
  switch (reply?.reason) {
    case "answer":
      return { status: "ok" };
    case "empty":
      return failed("The model's reply was empty.", otherModel);
    case "length":
      return failed("The reply was cut off at the model's output limit. Continue the run to get the rest.", otherModel);
    case "error": {
      const unauthorised = /\b40[13]\b|unauthori[sz]ed|api.?key|authenticat|\/login/i.test(reply.error);
      return failed(
        `The provider answered with an error: ${reply.error}`,
        unauthorised ? { kind: "login" } : otherModel,
      );
    }
    case "tool-calls":
    case "aborted":
    case undefined:
      return failed("A pi extension ended the run before the agent had answered.", { kind: "show-log" });
  }
}

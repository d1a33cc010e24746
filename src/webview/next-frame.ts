import { useLayoutEffect, useState } from "preact/hooks";

/** Draws the component again in the next frame, for as long as it has more to draw. */
export function useNextFrame(hasMore: boolean): void {
  const [, setFrame] = useState(0);
  useLayoutEffect(() => {
    if (!hasMore) return undefined;
    const request = requestAnimationFrame(setFrame);
    return () => cancelAnimationFrame(request);
  });
}

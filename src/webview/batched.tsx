import { Component, type ComponentChild, type JSX } from "preact";
import { useRef } from "preact/hooks";
import { useNextFrame } from "./next-frame.ts";

interface Props<T> {
  items: readonly T[];
  /** Must give the same result for the same item at the same index. */
  draw: (item: T, index: number) => ComponentChild;
}

/**
 * A long list that grows at its end. An item is drawn again only when its identity changes, and the browser skips the
 * layout of full batches that are out of view, so a frame costs about the same however long the list is. A list
 * that comes all at once is drawn over several frames.
 */
export function Batched<T>({ items, size, draw }: Props<T> & { size: number }): JSX.Element {
  const drawn = useRef(0);
  drawn.current = Math.min(items.length, drawn.current + 2 * size);
  useNextFrame(drawn.current < items.length);
  const batches: JSX.Element[] = [];
  for (let offset = 0; offset < drawn.current; offset += size) {
    const settled = offset + 2 * size <= items.length;
    batches.push(<Batch items={items.slice(offset, offset + size)} offset={offset} settled={settled} draw={draw} />);
  }
  return <>{batches}</>;
}

class Batch<T> extends Component<Props<T> & { offset: number; settled: boolean }> {
  override shouldComponentUpdate({ items, settled }: this["props"]): boolean {
    const shown = this.props.items;
    return (
      settled !== this.props.settled || items.length !== shown.length || items.some((item, at) => item !== shown[at])
    );
  }

  override render(): JSX.Element {
    const { items, offset, settled, draw } = this.props;
    return (
      <div class={settled ? "batch settled" : "batch"}>
        {items.map((item, at) => (
          <Row item={item} draw={() => draw(item, offset + at)} />
        ))}
      </div>
    );
  }
}

class Row extends Component<{ item: unknown; draw: () => ComponentChild }> {
  override shouldComponentUpdate({ item }: this["props"]): boolean {
    return item !== this.props.item;
  }

  override render(): ComponentChild {
    return this.props.draw();
  }
}

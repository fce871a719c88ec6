// <graph-node step="…" x y width height> places itself by its attributes, because the Content-Security-Policy
// doesn't let the server write a style attribute.

export class GraphNode extends HTMLElement {
  static observedAttributes = ["x", "y", "width", "height"];

  attributeChangedCallback() {
    const { x, y, width, height } = this.box;
    Object.assign(this.style, { translate: `${x}px ${y}px`, width: `${width}px`, height: `${height}px` });
  }

  get step() {
    return this.getAttribute("step") ?? "";
  }

  get card() {
    return /** @type {HTMLAnchorElement} */ (this.firstElementChild);
  }

  get box() {
    const [x, y, width, height] = GraphNode.observedAttributes.map((name) => Number(this.getAttribute(name)));
    return { x, y, width, height };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  moveTo(x, y) {
    this.setAttribute("x", String(x));
    this.setAttribute("y", String(y));
  }
}

customElements.define("graph-node", GraphNode);

/** @param {EventTarget | null} target */
export function closestNode(target) {
  const node = target instanceof Element ? target.closest("graph-node") : null;
  return node instanceof GraphNode ? node : null;
}

/** @type {Record<string, [number, number]>} */
export const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Returns the nearest linked node in a direction. Distance to the side counts three times as much as distance ahead.
 * @param {GraphNode} from
 * @param {GraphNode[]} nodes
 * @param {[number, number]} direction
 */
export function nodeTowards(from, nodes, [dx, dy]) {
  /** @param {GraphNode} node */
  const distance = ({ box }) => {
    const x = box.x - from.box.x;
    const y = box.y - from.box.y;
    const ahead = x * dx + y * dy;
    const aside = Math.abs(x * dy + y * dx);
    return ahead > 8 ? ahead + 3 * aside : Number.POSITIVE_INFINITY;
  };
  const candidates = nodes.filter((node) => node.card.href && Number.isFinite(distance(node)));
  return candidates.sort((a, b) => distance(a) - distance(b))[0];
}

// Lists the visible text under `selector` that a visitor cannot read whole.
(selector) => {
  const [faults, ruler] = [new Set(), document.createElement("canvas").getContext("2d")];
  const seen = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const outside = (rect, box) => rect.left < box.left - 1 || rect.right > box.right + 1;

  function fault(element, rect) {
    for (let box = element; box && box !== document.body; box = box.parentElement) {
      const [style, edges] = [getComputedStyle(box), box.getBoundingClientRect()];
      if (style.clipPath !== "none") return null; // It is there for screen readers alone.
      if (box.matches("#past button")) return null; // A title is only the start of a question.
      const scrolls = ["auto", "scroll"].includes(style.overflowX) && box.scrollWidth > box.clientWidth + 1;
      if (scrolls) return getComputedStyle(box, "::before").content === "none" ? "scrolls with no cue" : null;
      const clips = ["hidden", "clip"].includes(style.overflowX);
      if ((clips || box.matches("button")) && outside(rect, edges)) return "is cut";
      if (box.matches("svg") && (rect.top < edges.top - 2 || rect.bottom > edges.bottom + 2)) return "is cut";
    }
    return outside(rect, { left: 0, right: document.documentElement.clientWidth }) ? "leaves the screen" : null;
  }

  for (const root of [...document.querySelectorAll(selector)].filter(seen)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const [node, range] = [walker.currentNode, document.createRange()];
      const text = node.data.trim();
      if (!text || !seen(node.parentElement) || node.parentElement.closest("select, textarea")) continue;
      for (const word of node.data.matchAll(/\S+/g)) {
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        const found = fault(node.parentElement, range.getBoundingClientRect());
        if (found) faults.add(`${found}: ${text.slice(0, 50)}`);
      }
    }
    // The browser draws these itself, on one line.
    for (const control of [...root.querySelectorAll("select, input[placeholder]")].filter(seen)) {
      const [style, arrow] = [getComputedStyle(control), control.options ? 16 : 0];
      const text = control.options ? (control.selectedOptions[0]?.text ?? "") : control.placeholder;
      ruler.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
      const room = control.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight) - arrow;
      if (ruler.measureText(text).width > room + 1) faults.add(`is cut: ${text}`);
    }
  }
  return [...faults];
};

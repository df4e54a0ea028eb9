// Keeps the decision cards that are on the screen where they are, when something
// above them changes its height: a notice, say, or an earlier answer that loads.

/** Watches a view until the signal aborts. */
export function holdCardsStill(view, signal) {
  /** A card that is on the screen, and its distance from the top of the document. */
  let anchor = null;
  /** The blank space that stands in for what has shrunk, where the page cannot scroll up. */
  let gap = 0;
  /** Whether the user has just opened or folded something, and so expects movement. */
  let unfolding = false;
  let width = innerWidth;

  const topOf = (card) => card.getBoundingClientRect().top + scrollY;
  const onScreen = (card) => {
    const { top, bottom } = card.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  // A document that is too short cannot be scrolled to a place, or stay there.
  const makeRoomAt = (y) => (document.body.style.minHeight = `max(100dvh, ${Math.floor(y + innerHeight)}px)`);

  function chooseAnchor() {
    const card = [...view.querySelectorAll(".decision")].findLast(onScreen);
    if (card !== anchor?.card) anchor = card ? { card, top: topOf(card) } : null;
    // The browser's own correction would come on top of ours.
    view.style.overflowAnchor = card ? "none" : "";
    makeRoomAt(card ? scrollY : 0);
  }

  function undoShift() {
    const shift = topOf(anchor.card) - anchor.top;
    if (Math.abs(shift) < 0.5) return;
    const y = scrollY + shift - gap;
    gap = Math.max(0, -y);
    view.style.marginTop = `${gap}px`;
    makeRoomAt(Math.max(0, y));
    scrollTo(scrollX, Math.max(0, y));
  }

  function settle() {
    if (anchor && !unfolding) undoShift();
    anchor = null;
    chooseAnchor();
  }

  /** At another width everything has moved, and holding one card would leave a blank above it. */
  function startOver() {
    if (innerWidth === width) return;
    width = innerWidth;
    anchor = null;
    gap = 0;
    view.style.marginTop = "";
  }

  // The first is called before the next paint, and the second before the next click.
  const resizes = new ResizeObserver(settle);
  const mutations = new MutationObserver(() => anchor && settle());
  resizes.observe(view);
  mutations.observe(view, { subtree: true, childList: true, attributeFilter: ["hidden"] });
  addEventListener("scroll", chooseAnchor, { signal });
  addEventListener("resize", startOver, { signal });
  view.addEventListener("click", ({ target }) => {
    if (!target.closest("summary")) return;
    unfolding = true;
    setTimeout(() => (unfolding = false), 200);
  });
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    mutations.disconnect();
    document.body.style.minHeight = "";
  });
}

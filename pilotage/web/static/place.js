// The reader's place in a view. It is tied to a line and not to a distance, as long diffs are laid out as they are read.

const BELOW_TABS_PX = 120;

/** Gives a function that scrolls back to here. */
export function markPlace(panel) {
  const [top, left] = [scrollY, panel.getBoundingClientRect().left + 40];
  const line = document.elementsFromPoint(left, BELOW_TABS_PX).find((each) => each.matches(".row, .hunk, .step"));
  const distance = line?.getBoundingClientRect().top;
  return () => {
    if (!line?.isConnected) return scrollTo(0, top);
    line.scrollIntoView();
    return scrollBy(0, line.getBoundingClientRect().top - distance);
  };
}

// What Streamlit has no call for. This only scrolls, and presses buttons that are on the page.
(() => {
  if (window.citeloopIsReady) return;
  window.citeloopIsReady = true;

  const PHONE = matchMedia("(max-width: 767px)");
  const LEAVES_SIDEBAR = '[class*="st-key-clickable-"], [class*="st-key-new-"], [data-testid="stSidebarNavLink"]';

  document.addEventListener("click", ({ target }) => {
    const key = target.closest("[data-presses]")?.dataset.presses;
    if (key) document.querySelector(`.st-key-${key} button`)?.click();
    if (PHONE.matches && target.closest(".stSidebar") && target.closest(LEAVES_SIDEBAR)) {
      document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
    }
  });

  // After a download the focus is on no element, and the dialog would not hear the key.
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && target === document.body) {
      document.querySelector('[role="dialog"] button[aria-label="Close"]')?.click();
    }
  });

  // A pane keeps its [data-in-view] in view as it fills, until the reader takes over or the
  // attribute changes. A question goes to the top, and a quote has some text above it.
  const panes = new WeakMap();

  function keepInView() {
    for (const element of document.querySelectorAll("[data-in-view]")) {
      const pane = element.closest(".source, .st-key-conversation");
      if (!pane?.clientHeight) continue;
      if (panes.get(pane)?.name !== element.dataset.inView) {
        panes.set(pane, { name: element.dataset.inView });
      }
      const state = panes.get(pane);
      const size = `${pane.scrollHeight} ${pane.clientHeight}`;
      if (state.isTakenOver || state.size === size) continue;
      state.size = size;
      const above = pane.matches(".source") ? pane.clientHeight / 4 : 8;
      const distance = element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
      pane.scrollTop += distance - above;
    }
  }

  for (const type of ["wheel", "pointerdown", "keydown"]) {
    const takeOver = ({ target }) => {
      const state = panes.get(target.closest(".source, .st-key-conversation"));
      if (state) state.isTakenOver = true;
    };
    document.addEventListener(type, takeOver, { capture: true, passive: true });
  }

  let frame;
  const soon = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(keepInView);
  };
  new MutationObserver(soon).observe(document.body, { childList: true, subtree: true, attributes: true });
  document.addEventListener("load", soon, true);
  soon();
})();

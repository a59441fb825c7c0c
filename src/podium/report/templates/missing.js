// Whether a page on disk has been copied away from a file. The page's policy needs style-src file:.
const isGone = (() => {
  // A file cannot be fetched, but a preload says whether it is there. What it loads is never used.
  function loads(href) {
    const probe = Object.assign(document.createElement("link"), { rel: "preload", as: "style", href: href.split("#")[0] });
    document.head.append(probe);
    return new Promise((settle) => (probe.onload = probe.onerror = settle)).then(({ type }) => (probe.remove(), type === "load"));
  }

  // A browser that cannot find even this page cannot tell.
  let canTell;
  return async (link) => !(await loads(link.href)) && (await (canTell ??= loads(location.href)));
})();

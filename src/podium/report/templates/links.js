// A page can be copied away from the pages that it links to. It then offers no link to them.
const back = byId("back");
const served = byId("served");

// A scorecard of runs from anywhere says where it is as it sends its reader here.
function scorecardLink(from) {
  const isRelative = /^\.\.?\/[^\\]*\.html?$/i.test(from);
  const href = isRelative ? from : location.protocol === "file:" && back.dataset.scorecard;
  return href && element("a", { href }, "Scorecard");
}

async function dropDeadLinks() {
  const isFile = location.protocol === "file:";
  // Pages in one folder travel together, so one of them answers for all.
  const folders = new Map();
  for (const link of document.querySelectorAll("section a[href]:not([href^='#'])")) {
    const folder = new URL(".", link.href).href;
    if (!folders.has(folder)) folders.set(folder, isFile && isGone(link));
    if (await folders.get(folder)) link.replaceWith(element("span", { className: "gone" }, `${link.textContent} (not beside this copy)`));
  }
  const link = !served && scorecardLink(address.get("from"));
  if (link && !(isFile && (await isGone(link)))) back.append(link);
  back.removeAttribute("aria-busy");
}

dropDeadLinks();

// "Take it home": the model, its exports, the Python and the link.

import { bytesOf } from "./connection.js";
import { $, element, offer } from "./dom.js";
import { solverName } from "./format.js";

const FORMATS = {
  json: "Model file",
  c: "C",
  py: "Python",
  js: "JavaScript",
  m: "MATLAB",
  html: "What-if page",
  onnx: "ONNX",
  fmu: "FMU",
  xlsx: "Workbook",
  txt: "Equations",
};

const reportingIn = (status) => (work) => async () => {
  status.textContent = await work().catch((error) => `That did not work: ${error.message}`);
};

/** A button for each format: of the network on the page or, if `fitted`, of the table's model. */
export function downloadButtons(store, fitted, status) {
  return Object.entries(FORMATS).map(([format, words]) => {
    const onclick = reportingIn(status)(async () => {
      const { download } = await store.fetch({ type: "download", format, fitted });
      const href = URL.createObjectURL(new Blob([bytesOf(download.content)]));
      element("a", { href, download: download.name }).click();
      URL.revokeObjectURL(href);
      return `Downloaded ${download.name}. It takes the inputs in the data's own units.`;
    });
    return element("button", { value: format, onclick }, words);
  });
}

export function setUpExport(store) {
  const reporting = reportingIn($("home-status"));
  const copying = (text) =>
    reporting(() => navigator.clipboard.writeText(text()).then(() => "Copied."));
  const showCode = reporting(async () => {
    $("code").textContent = "";
    $("code").textContent = (await store.fetch({ type: "script" })).code;
    $("code").scrollTop = $("code").scrollHeight;
    return "";
  });
  const boxes = [...$("hidden-controls").querySelectorAll("input")];
  const showLink = () => {
    const fields = new URLSearchParams(store.state.address);
    const hidden = boxes.filter((box) => box.checked).map((box) => box.value);
    if (hidden.length) fields.set("hide", hidden.join("_"));
    else fields.delete("hide");
    $("link").value = new URL(`#${fields}`, location.href);
  };

  $("open-home").onclick = () => {
    store.update({ playing: false });
    const { frames, selection, settings } = store.state;
    offer(
      $("home-racer"),
      frames.map(({ solver }, racer) => [racer, `${racer + 1}. ${solverName(solver)}`]),
    );
    $("home-racer").value = selection.racer;
    $("home-racer").hidden = frames.length < 2;
    for (const box of boxes) box.checked = settings.hide.includes(box.value);
    showLink();
    $("home").showModal();
    showCode();
  };
  $("home-racer").onchange = () => {
    store.select({ racer: Number($("home-racer").value) });
    showCode();
  };
  $("hidden-controls").onchange = showLink;
  $("copy-code").onclick = copying(() => $("code").textContent);
  $("copy-link").onclick = copying(() => $("link").value);
  $("downloads").append(...downloadButtons(store, false, $("home-status")));
  $("downloads").firstChild.className = "primary";
}

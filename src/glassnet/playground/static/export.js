// "Take it home": the model, its exports, the Python and the link.

import { bytesOf } from "./connection.js";
import { $, element, offer } from "./dom.js";
import { solverName } from "./format.js";

export function setUpExport(store) {
  const reporting = (work) => async () => {
    $("home-status").textContent = await work().catch(
      (error) => `That did not work: ${error.message}`,
    );
  };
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
  for (const button of $("downloads").children) {
    button.onclick = reporting(async () => {
      const { download } = await store.fetch({ type: "download", format: button.value });
      const href = URL.createObjectURL(new Blob([bytesOf(download.content)]));
      element("a", { href, download: download.name }).click();
      URL.revokeObjectURL(href);
      return `Downloaded ${download.name}. It takes the inputs in the data's own units.`;
    });
  }
}

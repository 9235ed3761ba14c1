// Starts the page. Each part sends actions to the store, and draws the state that it is given.

import { setUpChart } from "./chart.js";
import { setUpControls } from "./controls.js";
import { setUpDataTiles } from "./data.js";
import { setUpDiagram } from "./diagram.js";
import { setUpExport } from "./export.js";
import { setUpFit } from "./fit.js";
import { setUpLayers } from "./layers.js";
import { setUpLegend } from "./legend.js";
import { setUpLessons } from "./lessons.js";
import { setUpPen } from "./pen.js";
import { setUpPictures } from "./picture.js";
import { setUpPlayer } from "./player.js";
import { setUpShortcuts } from "./shortcuts.js";
import { setUpStatus } from "./status.js";
import { Store } from "./store.js";
import { setUpTable } from "./table.js";
import { setUpWalk } from "./walk.js";
import { setUpWeightEditor } from "./weights.js";

const store = new Store();
setUpStatus(store);
await store.connect();

// The parts that can move others on the page come before the canvases.
setUpLessons(store);
setUpPlayer(store);
setUpControls(store);
setUpLayers(store);
setUpDataTiles(store);
setUpTable(store);
setUpFit(store);
setUpWeightEditor(store);
setUpWalk(store);
setUpLegend(store);
const pictures = setUpPictures(store);
setUpPen(store, pictures[0]);
setUpDiagram(store);
setUpChart(store);
setUpExport(store);
setUpShortcuts();

store.subscribe(["address"], () => store.writeAddress());
window.onhashchange = () => store.openAddress();
store.openAddress();

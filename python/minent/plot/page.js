// plotly draws the points with WebGL, and handles panning and zooming. A canvas overlay has the labels and highlights.
// Users' text is written only to that canvas and to textContent, so it is never parsed as markup.
"use strict";

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);

function decodeArray(base64, ArrayType) {
  const binary = atob(base64), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; ++i) bytes[i] = binary.charCodeAt(i);
  return new ArrayType(bytes.buffer);
}

const labels = data.labels, pointCount = labels.length;
const xs = decodeArray(data.x, Float32Array), ys = decodeArray(data.y, Float32Array);
const legendIndices = decodeArray(data.legendIndices, Uint8Array);
const classIndices = decodeArray(data.classIndices, Uint32Array);
const neighbors = decodeArray(data.neighbors, Uint32Array), scores = decodeArray(data.scores, Float32Array);
const neighborCount = neighbors.length / pointCount;
const plot = getElement("plot"), overlay = getElement("overlay"), context = overlay.getContext("2d");

// A `point` is an index into `labels`. An index of -1 means none.
const state = {
  view: null, // [left, right, bottom, top] in map coordinates
  selected: -1,
  hovered: -1,
  legendFilter: -1, // the index of the only visible legend entry
  boxes: [], // the drawn labels: { point, x, y, width, bold } in pixels
};

const getNeighbors = (point) => Array.from(neighbors.subarray(point * neighborCount, (point + 1) * neighborCount));
const getColor = (point) => data.colors[legendIndices[point]];
const isVisible = (point) => state.legendFilter < 0 || legendIndices[point] === state.legendFilter;

// ---- View ----

const hasSidePanel = () => innerWidth > 700; // Matches the media query in page.css.

// Returns two functions that map a point to its x and y in pixels.
function createProjection() {
  const [left, right, bottom, top] = state.view;
  const xScale = innerWidth / (right - left), yScale = innerHeight / (top - bottom);
  return [(point) => (xs[point] - left) * xScale, (point) => (top - ys[point]) * yScale];
}

// Returns the view centered on (x, y), excluding `leftInset` and `topInset` pixels of the window.
function createView(x, y, unitsPerPixel, leftInset = 0, topInset = 0) {
  const left = x - (unitsPerPixel * (innerWidth + leftInset)) / 2;
  const top = y + (unitsPerPixel * (innerHeight + topInset)) / 2;
  return [left, left + unitsPerPixel * innerWidth, top - unitsPerPixel * innerHeight, top];
}

// Returns the view that fits all points, with a 12% margin, in the area that the panel does not cover.
function computeFullView() {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  for (let point = 0; point < pointCount; ++point) {
    [left, right] = [Math.min(left, xs[point]), Math.max(right, xs[point])];
    [bottom, top] = [Math.min(bottom, ys[point]), Math.max(top, ys[point])];
  }
  const panel = document.querySelector("aside").getBoundingClientRect();
  const [leftInset, topInset] = hasSidePanel() ? [panel.right, 0] : [0, panel.bottom];
  const unitsPerPixel = Math.max((right - left) / (innerWidth - leftInset), (top - bottom) / (innerHeight - topInset));
  return createView((left + right) / 2, (bottom + top) / 2, 1.12 * unitsPerPixel || 0.01, leftInset, topInset);
}

const setView = (view) => Plotly.relayout(plot, { "xaxis.range": view.slice(0, 2), "yaxis.range": view.slice(2) });

function zoomView(factor) {
  const [left, right, bottom, top] = state.view;
  setView(createView((left + right) / 2, (bottom + top) / 2, (right - left) / innerWidth / factor));
}

// Copies plotly's axis ranges to state.view. During a drag, only `event` has the current ranges.
function syncView(event = {}) {
  const getBound = (axis, index) => event[`${axis}.range[${index}]`] ?? plot.layout[axis].range[index];
  state.view = [getBound("xaxis", 0), getBound("xaxis", 1), getBound("yaxis", 0), getBound("yaxis", 1)];
  drawOverlay();
}

// ---- Labels and highlights ----

const CELL_SIZE = 4, LINE_HEIGHT = 16, OFFSCREEN_MARGIN = 160, HIT_RADIUS = 10; // pixels
const MAX_OVERLAY_MARKERS = 4000, MAX_LABEL_CANDIDATES = 8000, MAX_LABEL_LENGTH = 40;
const labelWidths = new Float32Array(pointCount); // a cache; 0 means not measured

function truncateLabel(point) {
  const characters = Array.from(labels[point].slice(0, 4 * MAX_LABEL_LENGTH));
  return characters.length > MAX_LABEL_LENGTH ? characters.slice(0, MAX_LABEL_LENGTH).join("") + "\u2026" : labels[point];
}

// The cells that labels cover. The grid is aligned to an anchor on the map, so that panning keeps the same labels.
class OccupancyGrid {
  constructor(anchorX, anchorY) {
    const computeOrigin = (anchor) => (((anchor % CELL_SIZE) + CELL_SIZE) % CELL_SIZE) - CELL_SIZE - OFFSCREEN_MARGIN;
    this.origin = [computeOrigin(anchorX), computeOrigin(anchorY)];
    this.columnCount = Math.ceil((innerWidth + 2 * OFFSCREEN_MARGIN) / CELL_SIZE) + 2;
    this.rowCount = Math.ceil((innerHeight + 2 * OFFSCREEN_MARGIN) / CELL_SIZE) + 2;
    this.occupied = new Uint8Array(this.columnCount * this.rowCount);
  }

  // Marks the rectangle as occupied and returns true, unless it overlaps an occupied cell or is outside the grid.
  tryReserve(x, y, width, height) {
    const { columnCount, occupied } = this;
    const findCell = (pixel, axis) => Math.floor((pixel - this.origin[axis]) / CELL_SIZE);
    const [left, right] = [Math.max(findCell(x, 0), 0), Math.min(findCell(x + width, 0), columnCount - 1)];
    const [top, bottom] = [findCell(y, 1), findCell(y + height, 1)];
    if (left > right || top < 0 || bottom >= this.rowCount) return false;
    for (let row = top; row <= bottom; ++row) {
      for (let column = left; column <= right; ++column) if (occupied[row * columnCount + column]) return false;
    }
    for (let row = top; row <= bottom; ++row) occupied.fill(1, row * columnCount + left, row * columnCount + right + 1);
    return true;
  }
}

// Returns the visible points within OFFSCREEN_MARGIN of the window.
function findPointsInView() {
  const [getX, getY] = createProjection(), points = [];
  const [right, bottom] = [innerWidth + OFFSCREEN_MARGIN, innerHeight + OFFSCREEN_MARGIN];
  for (let point = 0; point < pointCount; ++point) {
    const x = getX(point), y = getY(point);
    if (x > -OFFSCREEN_MARGIN && x < right && y > -OFFSCREEN_MARGIN && y < bottom && isVisible(point)) points.push(point);
  }
  return points;
}

// Returns label boxes that do not overlap. The labels of `highlighted` have priority, and may be on either side of
// their points. Those of `points` follow in order, on the right of their points.
function computeLabelBoxes(points, highlighted, fonts) {
  const [getX, getY] = createProjection(), grid = new OccupancyGrid(getX(0), getY(0)), boxes = [];
  context.font = fonts.bold;
  for (const point of highlighted) grid.tryReserve(getX(point) - 2, getY(point) - 2, 4, 4);
  for (const point of highlighted) {
    const width = context.measureText(truncateLabel(point)).width;
    const candidates = [0, -1, 1, -2, 2].flatMap((lineOffset) => {
      const y = getY(point) + lineOffset * (LINE_HEIGHT + CELL_SIZE);
      return [{ x: getX(point) + 10, y }, { x: getX(point) - 10 - width, y }];
    });
    const position = candidates.find(({ x, y }) => grid.tryReserve(x, y - LINE_HEIGHT / 2, width, LINE_HEIGHT));
    if (position) boxes.push({ point, ...position, width, bold: true });
  }
  context.font = fonts.regular;
  const padding = points.length > MAX_OVERLAY_MARKERS ? 13 : points.length > 300 ? 6 : 0;
  for (const point of data.hasLabels ? points.slice(0, MAX_LABEL_CANDIDATES) : []) {
    if (highlighted.includes(point)) continue;
    labelWidths[point] ||= context.measureText(truncateLabel(point)).width;
    const width = labelWidths[point], x = getX(point) + 6, y = getY(point), height = LINE_HEIGHT + padding;
    if (grid.tryReserve(x - 8 - padding, y - height / 2, width + 8 + 2 * padding, height)) boxes.push({ point, x, y, width });
  }
  return boxes;
}

function drawOverlay() {
  const style = getComputedStyle(document.body);
  const [background, textColor, mutedColor] = ["--background", "--text", "--muted"].map((name) => style.getPropertyValue(name));
  const fonts = { regular: `12px ${style.fontFamily}`, bold: `600 14px ${style.fontFamily}` };
  [overlay.width, overlay.height] = [innerWidth * devicePixelRatio, innerHeight * devicePixelRatio];
  context.scale(devicePixelRatio, devicePixelRatio);
  [context.textBaseline, context.lineJoin] = ["middle", "round"];

  const [getX, getY] = createProjection(), points = findPointsInView();
  const highlighted = state.selected < 0 ? [] : [state.selected, ...getNeighbors(state.selected)];
  const boxes = (state.boxes = computeLabelBoxes(points, highlighted, fonts));

  function drawMarker(point, radius, outlineColor) {
    context.beginPath();
    context.arc(getX(point), getY(point), radius, 0, 2 * Math.PI);
    context.fillStyle = getColor(point);
    context.fill();
    if (outlineColor) {
      [context.strokeStyle, context.lineWidth] = [outlineColor, 1.5];
      context.stroke();
    }
  }

  function drawLabel({ point, x, y }, color) {
    [context.strokeStyle, context.lineWidth, context.fillStyle] = [background, 3.5, color];
    context.strokeText(truncateLabel(point), x, y);
    context.fillText(truncateLabel(point), x, y);
  }

  if (points.length <= MAX_OVERLAY_MARKERS) for (const point of points) drawMarker(point, 3);
  if (highlighted.length) { // Dim the other points.
    [context.globalAlpha, context.fillStyle] = [0.55, background];
    context.fillRect(0, 0, innerWidth, innerHeight);
    context.globalAlpha = 1;
  }
  context.font = fonts.regular;
  for (const box of boxes.filter((box) => !box.bold)) {
    drawMarker(box.point, 3.2, background);
    drawLabel(box, highlighted.length ? mutedColor : textColor);
  }

  // Connect the selected point to its neighbors.
  context.beginPath();
  for (const point of highlighted) {
    context.moveTo(getX(state.selected), getY(state.selected));
    context.lineTo(getX(point), getY(point));
  }
  [context.strokeStyle, context.lineWidth] = [mutedColor, 0.8];
  context.stroke();
  for (const point of [...highlighted].reverse()) drawMarker(point, point === state.selected ? 7.5 : 5, textColor);
  context.font = fonts.bold;
  for (const box of boxes.filter((box) => box.bold)) drawLabel(box, textColor);

  if (state.hovered >= 0) {
    const point = state.hovered;
    drawMarker(point, 5.5, textColor);
    if (!boxes.some((box) => box.point === point)) drawLabel({ point, x: getX(point) + 10, y: getY(point) }, textColor);
  }
}

// Returns the point whose label contains the pixel (x, y), or else the nearest point within HIT_RADIUS, or -1.
function findPointAt(x, y) {
  const box = state.boxes.find((box) => x >= box.x && x <= box.x + box.width && Math.abs(y - box.y) <= LINE_HEIGHT / 2);
  if (box) return box.point;
  const [getX, getY] = createProjection();
  let nearest = -1, minSquaredDistance = HIT_RADIUS ** 2;
  for (let point = 0; point < pointCount; ++point) {
    const squaredDistance = (getX(point) - x) ** 2 + (getY(point) - y) ** 2;
    if (squaredDistance < minSquaredDistance && isVisible(point)) [nearest, minSquaredDistance] = [point, squaredDistance];
  }
  return nearest;
}

// ---- Panel ----

function createElement(tag, textContent, ...children) {
  const element = Object.assign(document.createElement(tag), { textContent });
  element.append(...children);
  return element;
}

function createListItem(color, text, detail, onclick) {
  const swatch = createElement("i", "");
  swatch.style.background = color;
  const button = createElement("button", "", swatch, createElement("span", text), createElement("small", detail));
  return createElement("li", "", Object.assign(button, { title: text, onclick }));
}

const createPointItem = (point, detail) => createListItem(getColor(point), labels[point], detail, () => focusPoint(point));

function selectPoint(point) {
  state.selected = point;
  getElement("selection").hidden = point < 0;
  if (point >= 0) {
    const classPrefix = data.classes ? `${data.classes[classIndices[point]]} \u00b7 ` : "";
    getElement("selected").textContent = labels[point];
    getElement("details").textContent = `${classPrefix}nearest by ${data.scoreName}`;
    const items = getNeighbors(point).map((neighbor, rank) =>
      createPointItem(neighbor, scores[point * neighborCount + rank].toPrecision(3)));
    getElement("neighbors").replaceChildren(...items);
  }
  drawOverlay();
}

// Selects and centers `point`. The zoom follows the median neighbor distance, so that an outlier does not affect it.
function focusPoint(point) {
  getElement("matches").hidden = true;
  selectPoint(point);
  const distances = getNeighbors(point).map((neighbor) => Math.hypot(xs[neighbor] - xs[point], ys[neighbor] - ys[point]));
  const medianDistance = distances.sort((a, b) => a - b)[neighborCount >> 1];
  const [left, right] = computeFullView(), maxUnitsPerPixel = (right - left) / innerWidth;
  const requested = medianDistance / (0.15 * Math.min(innerWidth, innerHeight));
  const unitsPerPixel = Math.min(Math.max(requested, maxUnitsPerPixel / 200), maxUnitsPerPixel);
  setView(createView(xs[point], ys[point], unitsPerPixel, hasSidePanel() ? 280 : 0));
}

const MAX_MATCHES = 8;
let lowercaseLabels = null, activeMatchIndex = 0;

// Lists exact matches first, then case-insensitive matches, prefix matches and substring matches.
function searchLabels() {
  const query = getElement("search").value.trim(), lowercaseQuery = query.toLowerCase();
  const exact = [], caseInsensitive = [], prefix = [], substring = [];
  lowercaseLabels ??= labels.map((label) => label.toLowerCase());
  for (let point = 0; query && point < pointCount; ++point) {
    const offset = lowercaseLabels[point].indexOf(lowercaseQuery);
    if (offset < 0) continue;
    if (labels[point] === query) exact.push(point);
    else if (lowercaseLabels[point] === lowercaseQuery) caseInsensitive.push(point);
    else (offset === 0 ? prefix : substring).push(point);
  }
  const items = exact.concat(caseInsensitive, prefix, substring).slice(0, MAX_MATCHES).map((point) => createPointItem(point, ""));
  if (!items.length) items.push(createElement("li", "", createElement("p", "No match")));
  getElement("matches").replaceChildren(...items);
  getElement("matches").hidden = !query;
  setActiveMatch(0);
}

function setActiveMatch(requestedIndex) {
  const buttons = getElement("matches").querySelectorAll("button");
  activeMatchIndex = Math.max(Math.min(requestedIndex, buttons.length - 1), 0);
  buttons.forEach((button, index) => button.classList.toggle("current", index === activeMatchIndex));
}

function toggleLegendFilter(legendIndex) {
  state.legendFilter = state.legendFilter === legendIndex ? -1 : legendIndex;
  const visible = data.legend.map((_, index) => state.legendFilter < 0 || index === legendIndex);
  getElement("legend").querySelectorAll("button").forEach((button, index) => button.setAttribute("aria-pressed", visible[index]));
  Plotly.restyle(plot, { visible }).then(drawOverlay);
}

// ---- Initialization ----

function setHoveredPoint(point) {
  if (point === state.hovered) return;
  state.hovered = point;
  plot.classList.toggle("hovering", point >= 0);
  drawOverlay();
}

function addPointerListeners() {
  // While a button is down, plotly covers the page with another element, so pointerup is handled on the window.
  let pressEvent = null;
  plot.addEventListener("pointerdown", (event) => (pressEvent = event), true);
  addEventListener("pointerup", ({ x, y }) => {
    const isClick = pressEvent && Math.hypot(x - pressEvent.x, y - pressEvent.y) < 5;
    if (isClick) selectPoint(findPointAt(x, y));
    pressEvent = null;
  }, true);
  plot.addEventListener("pointermove", ({ x, y }) => setHoveredPoint(pressEvent ? -1 : findPointAt(x, y)));
  plot.addEventListener("pointerleave", () => setHoveredPoint(-1));
}

function addControlListeners() {
  getElement("search").oninput = searchLabels;
  getElement("search").onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter") getElement("matches").querySelector(".current")?.click();
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      setActiveMatch(activeMatchIndex + (event.key === "ArrowDown" ? 1 : -1));
    }
  };
  addEventListener("keydown", (event) => event.key === "Escape" && selectPoint(-1));
  getElement("zoom-in").onclick = () => zoomView(2);
  getElement("zoom-out").onclick = () => zoomView(0.5);
  getElement("reset").onclick = () => setView(computeFullView());
  matchMedia("(prefers-color-scheme: dark)").onchange = drawOverlay;
}

async function initializePage() {
  const traces = data.colors.map((color, legendIndex) => {
    const isInTrace = (_, point) => legendIndices[point] === legendIndex;
    const marker = { color, size: pointCount > 50000 ? 2.5 : pointCount > 5000 ? 4 : 5, opacity: 0.6 };
    return { type: "scattergl", mode: "markers", hoverinfo: "skip", x: xs.filter(isInTrace), y: ys.filter(isInTrace), marker };
  });
  getElement("count").textContent = `${pointCount.toLocaleString("en")} points`;
  getElement("legend").append(...data.legend.map((name, index) =>
    createListItem(data.colors[index], name, traces[index].x.length.toLocaleString("en"), () => toggleLegendFilter(index))));

  const view = computeFullView(), transparent = "rgba(0,0,0,0)";
  await Plotly.newPlot(plot, traces, {
    xaxis: { visible: false, range: view.slice(0, 2) },
    yaxis: { visible: false, range: view.slice(2), scaleanchor: "x" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: transparent, plot_bgcolor: transparent, dragmode: "pan", hovermode: false, showlegend: false,
  }, { scrollZoom: true, displayModeBar: false, doubleClick: false, responsive: true, showTips: false });
  plot.on("plotly_relayouting", syncView);
  plot.on("plotly_relayout", () => syncView());
  syncView();
  addPointerListeners();
  addControlListeners();
  document.body.dataset.ready = "";
}

initializePage();

/* Line charts. */
"use strict";

/** @typedef {{x: number, y: number, marked?: boolean, tip: Tip}} Point */
/** @typedef {{name: string, points: Point[]}} Series */
/** @typedef {{ticks: number[], label: (value: number) => string}} Axis */

const CHART = { width: 620, height: 270, left: 62, right: 26, top: 12, bottom: 26 };

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Series[]} series
 * @param {Axis} across
 * @param {(value: number) => string} labelY
 * @param {boolean} withDots
 */
function lineChart(series, across, labelY, withDots) {
	const points = series.flatMap(each => each.points);
	const first = Math.min(...points.map(point => point.x));
	const span = largest(points.map(point => point.x)) - first || 1;
	const highest = 1.05 * largest(points.map(point => point.y)) || 1;
	const floor = CHART.height - CHART.bottom;
	/** @type {(x: number) => number} */
	const xOf = x => CHART.left + (x - first) / span * (CHART.width - CHART.left - CHART.right);
	/** @type {(y: number) => number} */
	const yOf = y => floor - y / highest * (floor - CHART.top);
	/** @type {(point: Point, attributes: Record<string, string | number>) => SVGElement} */
	const dot = (point, attributes) => svg("circle", { cx: xOf(point.x), cy: yOf(point.y), ...attributes });

	const axes = [
		...axisTicks(0, highest, 6).flatMap(y => [
			svg("line", { class: "grid", x1: CHART.left, x2: CHART.width - CHART.right, y1: yOf(y), y2: yOf(y) }),
			svg("text", { x: CHART.left - 8, y: yOf(y) + 4, "text-anchor": "end" }, labelY(y))]),
		...across.ticks.map(x => svg("text", { x: xOf(x), y: floor + 18, "text-anchor": "middle" }, across.label(x))),
	];
	const lines = series.flatMap((each, i) => [
		svg("polyline", {
			points: each.points.map(point => `${xOf(point.x)},${yOf(point.y)}`).join(" "),
			style: `stroke: ${seriesColour(i)}`,
		}),
		...each.points.map(point => withTooltip(
			dot(point, { r: 3.5, style: `fill: ${withDots ? seriesColour(i) : "transparent"}` }),
			() => point.tip)),
	]);
	const marks = points.filter(point => point.marked).map(point => dot(point, { r: 7, class: "marked" }));

	return [svg("svg", { class: "chart", viewBox: `0 0 ${CHART.width} ${CHART.height}` }, ...axes, ...lines, ...marks),
		html("div", { class: "legend" }, ...series.map((each, i) => legendEntry(seriesColour(i), each.name)))];
}

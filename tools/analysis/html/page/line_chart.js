/* The picture of a line chart. */
"use strict";

/** @typedef {{x: number, y: number, isMarked?: boolean, describe: () => Tip}} LinePoint */

/**
 * @typedef {object} LineSpec
 * @property {{colour: string, points: LinePoint[]}[]} series each from left to right
 * @property {(pen: CanvasRenderingContext2D, plot: Box, span: Stretch) => void} paintAxis
 * @property {(y: number) => string} labelY
 * @property {boolean} withDots which are set side by side, lest equal ones hide each other
 */

/** In pixels. */
const DOT_SIZE = 7;

/** The top of a chart of zeros, which gives its axis whole numbers. */
const FLAT_CHART_TOP = 5;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{box: Box, isMarked?: boolean}[]} spots
 * @param {string} colour
 * @param {boolean} withDots
 */
function paintSeries(pen, spots, colour, withDots) {
	pen.lineWidth = withDots ? 1.25 : 2;
	pen.strokeStyle = pen.fillStyle = colour;
	pen.beginPath();
	for (const { box } of spots)
		pen.lineTo(centreOf(box).x, centreOf(box).y);
	pen.stroke();
	pen.strokeStyle = themeValue("text");
	for (const { box, isMarked } of withDots ? spots : []) {
		pen.beginPath();
		pen.arc(centreOf(box).x, centreOf(box).y, DOT_SIZE / 2, 0, 2 * Math.PI);
		pen.fill();
		pen.beginPath();
		pen.arc(centreOf(box).x, centreOf(box).y, DOT_SIZE - 1, 0, isMarked ? 2 * Math.PI : 0);
		pen.stroke();
	}
}

/**
 * @param {LineSpec} spec
 * @param {number} width
 * @returns {Picture}
 */
function linePicture({ series, paintAxis, labelY, withDots }, width) {
	const plot = { x: 62, y: 12, width: width - 66, height: 220 };
	const points = series.flatMap(each => each.points);
	const xs = points.map(point => point.x);
	const margin = withDots ? 0.5 : 0;
	const span = { from: xs.reduce((a, b) => Math.min(a, b), Infinity) - margin, to: largest(xs) + margin };
	const lowest = -1.05 * largest(points.map(point => -point.y));
	const highest = 1.05 * largest(points.map(point => point.y)) || (lowest ? 0 : FLAT_CHART_TOP);
	/** @type {(y: number) => number} */
	const yOf = y => plot.y + (highest - y) / (highest - lowest) * plot.height;
	const rows = series.map((each, i) => each.points.map(point => ({
		...point,
		box: {
			x: plot.x + (point.x - span.from) / (span.to - span.from) * plot.width - DOT_SIZE / 2 +
				(withDots ? (i - (series.length - 1) / 2) * (DOT_SIZE + 1) : 0),
			y: yOf(point.y) - DOT_SIZE / 2, width: DOT_SIZE, height: DOT_SIZE,
		},
	})));

	return {
		...spotRows(rows, 24),
		height: plot.y + plot.height + 24,
		paint(pen) {
			pen.textAlign = "right";
			for (const y of axisTicks(lowest, highest, 6)) {
				paintBox(pen, { ...plot, y: Math.floor(yOf(y)), height: 1 }, themeValue(y ? "line" : "muted"));
				pen.fillStyle = themeValue("muted");
				pen.fillText(labelY(y), plot.x - 6, yOf(y));
			}
			paintAxis(pen, plot, span);
			rows.forEach((spots, i) => paintSeries(pen, spots, themeValue(series[i].colour), withDots));
		},
	};
}

/* What the pictures of charts (chart.js) share: rows of spots, labels and axes. */
"use strict";

/** In pixels: a chart that is narrower has less room for labels. */
const NARROW_CHART = 640;

/**
 * @param {Box} box
 * @param {Point} point
 */
function distanceTo(box, { x, y }) {
	return Math.hypot(x - clamp(x, box.x, box.x + box.width), y - clamp(y, box.y, box.y + box.height));
}

/**
 * The index of the nearest.
 * @param {Spot[]} spots
 * @param {Point} point
 */
function nearestSpot(spots, point) {
	return spots.reduce((best, spot, i) =>
		distanceTo(spot.box, point) < distanceTo(spots[best].box, point) ? i : best, 0);
}

/**
 * The cursor of a picture whose spots are in rows, each from left to right. A key is the index in
 * the row, and the row's.
 * @param {Spot[][]} rows
 * @param {number} reach how far from a spot the pointer may be
 * @returns {Pick<Picture, "spot" | "keyAt" | "move">}
 */
function spotRows(rows, reach = 4) {
	const used = rows.map((_, i) => i).filter(i => rows[i].length);

	return {
		spot: ([index, row]) => (rows[row] || [])[index],
		keyAt(point) {
			const nearest = used.map(row => nearestSpot(rows[row], point));
			const spots = used.map((row, i) => rows[row][nearest[i]]);
			const best = nearestSpot(spots, point);

			return spots.length && distanceTo(spots[best].box, point) <= reach ? [nearest[best], used[best]] : null;
		},
		move(key, across, down) {
			if (!key)
				return used.length ? [0, used[0]] : null;
			if (across)
				return [clamp(key[0] + across, 0, rows[key[1]].length - 1), key[1]];

			const row = used[clamp(used.indexOf(key[1]) + down, 0, used.length - 1)];
			const { x } = centreOf(rows[key[1]][key[0]].box);
			const offsets = rows[row].map(({ box }) => Math.abs(x - clamp(x, box.x, box.x + box.width)));

			return [offsets.indexOf(offsets.reduce((a, b) => Math.min(a, b))), row];
		},
	};
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {string} colour
 */
function paintBox(pen, box, colour) {
	pen.fillStyle = colour;
	pen.fillRect(box.x, box.y, box.width, box.height);
}

/**
 * Writes as much of the text as fits in the box.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {string} text
 * @param {string} colour
 */
function paintLabel(pen, box, text, colour) {
	const room = Math.floor((box.width - 6) / pen.measureText("0").width);

	if (room < Math.min(text.length, 3))
		return;
	pen.fillStyle = colour;
	pen.textAlign = "left";
	pen.fillText(text.length > room ? text.slice(0, room - 1) + "…" : text, box.x + 4, box.y + box.height / 2 + 1);
}

/**
 * Marks times along the top or the bottom of a plot.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} plot
 * @param {Stretch} stretch
 * @param {boolean} above
 */
function paintTimeAxis(pen, plot, { from, to }, above) {
	const y = above ? plot.y - 4 : plot.y + plot.height;
	const ticks = timeTicks(from, to, plot.width / 100);
	const digits = Math.ceil(Math.log10(to / (to - from))) + 3;

	pen.fillStyle = themeValue("muted");
	pen.textAlign = "center";
	for (const cycle of ticks) {
		const x = plot.x + (cycle - from) / (to - from) * plot.width;
		const label = formatTime(cycle, digits);
		const half = pen.measureText(label).width / 2;

		pen.fillRect(Math.floor(x), y, 1, 4);
		pen.fillText(label, Math.min(x, pen.canvas.clientWidth - half), y + (above ? -8 : 13));
	}
}

/**
 * Scales a span about a point in it, and keeps it between 0 and `limit`. Its ends are whole.
 * @param {Stretch} span
 * @param {number} factor
 * @param {number} share how far along the point is
 * @param {number} limit
 * @returns {Stretch}
 */
function scaleSpan({ from, to }, factor, share, limit) {
	const size = clamp((factor > 1 ? Math.ceil : Math.floor)((to - from) * factor), 1, limit);
	const start = clamp(Math.floor(from + share * (to - from)) - Math.min(Math.floor(share * size), size - 1),
		0, limit - size);

	return { from: start, to: start + size };
}

/** @typedef {{label: string, colour: string, value: number, describe: () => Tip}} BarPart */

/**
 * Bars of stacked parts, all to one scale.
 * @param {{label: string, parts: BarPart[]}[]} bars
 * @param {number} width
 * @returns {Picture}
 */
function stackedBars(bars, width) {
	const left = bars.some(bar => bar.label) ? 70 : 0;
	const scale = (width - left) / (largest(bars.map(bar => sumOf(bar.parts, part => part.value))) || 1);
	const rows = bars.map((bar, row) => bar.parts.filter(part => part.value).map((part, i, parts) => ({
		...part,
		box: {
			x: left + scale * sumOf(parts.slice(0, i), each => each.value), y: 28 * row,
			width: scale * part.value, height: 22,
		},
	})));

	return {
		...spotRows(rows),
		height: 28 * rows.length - 6,
		paint(pen) {
			bars.forEach((bar, row) =>
				paintLabel(pen, { x: -4, y: 28 * row, width: left, height: 22 }, bar.label, themeValue("text")));
			for (const part of rows.flat()) {
				paintBox(pen, { ...part.box, width: Math.max(part.box.width - 1, 0.5) }, themeValue(part.colour));
				paintLabel(pen, part.box, part.label, themeValue("on-series"));
			}
		},
	};
}

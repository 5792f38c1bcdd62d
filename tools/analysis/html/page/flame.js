/* The flame graph: callers above their callees, each as wide as its cost with theirs. */
"use strict";

/**
 * @typedef {object} Frame
 * @property {number} number its row of the table `contexts`
 * @property {string} name
 * @property {Cell} calls
 * @property {Frame | null} parent
 * @property {Frame[]} children
 * @property {number} cost in the scope, with callees
 */

/** In pixels. Narrower and deeper frames appear on zooming in. */
const [FRAME_HEIGHT, NARROWEST_FRAME, DEEPEST_FRAME] = [21, 1, 200];

function flameMetrics() {
	return metricsOf("context_costs").map(name => name === "fetches" ? "instructions" : name);
}

/** A parent comes before its children, and the first is the whole run. */
function readFrames() {
	const metric = flameMetrics().indexOf(choiceParam("flame.metric", flameMetrics()));
	/** @type {Frame[]} */
	const frames = [];

	for (const row of rowsOf("contexts")) {
		const parent = row.parent === null ? null : frames[Number(row.parent)];
		const name = parent ? functions()[Number(row.function)].label : "(all)";

		frames.push({ number: frames.length, name, calls: row.calls, parent, children: [], cost: 0 });
	}
	for (const row of rowsInScope("context_costs"))
		frames[row[AT_KEY]].cost += Number(row[AT_METRICS + metric]);
	for (const frame of [...frames].reverse()) {
		if (frame.parent && frame.cost) {
			frame.parent.cost += frame.cost;
			frame.parent.children.push(frame);
		}
	}
	return frames;
}

/** @param {Frame} frame */
function callersOf(frame) {
	const callers = [];

	for (let caller = frame.parent; caller; caller = caller.parent)
		callers.unshift(caller);
	return callers;
}

/**
 * Warm, and the same wherever the function appears.
 * @param {string} name
 */
function hueOf(name) {
	return 8 + [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0) % 44;
}

/**
 * @param {Frame} frame
 * @param {Frame} root
 * @returns {Tip}
 */
function describeFrame(frame, root) {
	return {
		title: frame.name,
		lines: [[`${choiceParam("flame.metric", flameMetrics())}, with callees`, formatCount(frame.cost)],
			["share", formatShare(frame.cost, root.cost)],
			...frame.parent && !isNarrowed() ? [["calls", formatCount(frame.calls)]] : []],
		links: frame.parent ? [sourceLink(frame.name, null, "Source")] : [],
	};
}

/**
 * The rows of frames: the focus's callers, the focus, and all that it calls.
 * @param {Frame} focus
 * @param {number} width
 */
function layOutFrames(focus, width) {
	const rows = [...callersOf(focus), focus].slice(-DEEPEST_FRAME).map(frame => [{ frame, x: 0, width }]);

	for (let depth = 0; depth < DEEPEST_FRAME; depth++) {
		const next = rows[rows.length - 1].flatMap(above => {
			let { x } = above;

			return above.frame.children.sort((a, b) => b.cost - a.cost).map(frame => {
				const placed = { frame, x, width: width * frame.cost / focus.cost };

				x += placed.width;
				return placed;
			}).filter(placed => placed.width >= NARROWEST_FRAME);
		});

		if (!next.length)
			break;
		rows.push(next);
	}
	return rows;
}

/**
 * @param {number} width
 * @returns {Picture}
 */
function flamePicture(width) {
	const frames = readFrames();
	const wanted = frames[countParam("flame.frame", 0)];
	const focus = wanted && wanted.cost ? wanted : frames[0];
	const sought = param("flame.find").toLowerCase();
	const rows = layOutFrames(focus, width).map((row, depth) => row.map(({ frame, x, width: across }) => ({
		frame,
		box: { x, y: depth * FRAME_HEIGHT, width: across, height: FRAME_HEIGHT - 1 },
		describe: () => describeFrame(frame, frames[0]),
		activate: () => setState({ "flame.frame": frame.number || null }),
	})));
	const focusRow = rows.findIndex(([spot]) => spot.frame === focus);

	return {
		...spotRows(rows, 1),
		start: [0, focusRow],
		height: rows.length * FRAME_HEIGHT,
		paint(pen) {
			const lightness = themeValue("flame-lightness");

			for (const { frame, box } of rows.flat()) {
				pen.globalAlpha = box.y < focusRow * FRAME_HEIGHT ? 0.6 : 1;
				paintBox(pen, { ...box, width: Math.max(box.width - 1, 0.7) },
					sought && frame.name.toLowerCase().includes(sought) ? "#d99bf5"
						: `hsl(${hueOf(frame.name)} 72% ${lightness})`);
				paintLabel(pen, box, frame.name, "#151a22");
			}
		},
	};
}

/** @returns {TableData} */
function flameNumbers() {
	const frames = readFrames();

	return {
		columns: [FUNCTION_COLUMN, { name: "caller", type: "text" }, { name: "depth", type: "count" },
			{ name: "cost", label: choiceParam("flame.metric", flameMetrics()), type: "count", whole: frames[0].cost }],
		rows: frames.slice(1).filter(frame => frame.cost).sort((a, b) => b.cost - a.cost).map(frame => ({
			function: frame.name, caller: frame.parent && frame.parent.name, depth: callersOf(frame).length,
			cost: frame.cost,
		})),
	};
}

function flameView() {
	if (!flameMetrics().length)
		return [];
	return [new Chart({ id: "flame", label: "Flame graph", picture: flamePicture, numbers: flameNumbers }).card(
		"Flame graph",
		[searchBox("flame.find", "Highlight"), choices("flame.metric", flameMetrics()),
			button("Reset", () => setState({ "flame.frame": null }))],
		wideningNotice("context_costs"),
		live(() => [hint("Callers are above their callees. A click or Enter zooms to a function. ",
			command(`profiler --contexts${whereOption("context_costs")}`))]))];
}

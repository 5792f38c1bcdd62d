/* The flame graph: callers above their callees, each as wide as its cost with theirs. */
"use strict";

/** @typedef {{name: string, row: Row, parent: Frame | null, children: Frame[]}} Frame */

const FRAME_HEIGHT = 22;

/** As a share of the width. Narrower frames appear on zooming in. */
const NARROWEST_FRAME = 0.001;

/** A parent's row comes before those of its children, and the first is the whole run. */
function readFrames() {
	/** @type {Frame[]} */
	const frames = [];

	for (const row of rowsOf("contexts")) {
		const parent = row.parent === null ? null : frames[Number(row.parent)];
		const frame = { name: parent ? String(row.function) : "(all)", row, parent, children: [] };

		frames.push(frame);
		if (parent)
			parent.children.push(frame);
	}
	return frames;
}

/**
 * Warm, and the same wherever the function appears.
 * @param {string} name
 */
function hueOf(name) {
	return 8 + [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0) % 44;
}

class FlameGraph {
	/** @param {Frame} root */
	constructor(root) {
		this.root = root;
		this.focus = root;
		this.metric = "cycles";
		this.sought = "";
		this.element = html("div", { class: "flames" });
		this.draw();
	}

	/** @param {Frame} frame */
	cost(frame) {
		return Number(frame.row[this.metric]);
	}

	/**
	 * @param {Frame} frame
	 * @returns {Tip}
	 */
	describe(frame) {
		const cost = frame.row[this.metric];

		return {
			title: frame.name,
			lines: [[`${this.metric}, with callees`, formatCount(cost)],
				["share of the run", formatShare(cost, this.cost(this.root))],
				["own cycles", formatCount(frame.row.self)], ["calls", formatCount(frame.row.calls)]],
		};
	}

	/**
	 * @param {Frame} frame
	 * @param {number} depth
	 * @param {number} left
	 * @param {number} width
	 */
	place(frame, depth, left, width) {
		const element = withTooltip(button(frame.name, () => this.zoom(frame)), () => this.describe(frame));

		element.className = "frame";
		element.classList.toggle("match", Boolean(this.sought) && frame.name.toLowerCase().includes(this.sought));
		element.style.cssText = `top: ${depth * FRAME_HEIGHT}px; left: ${100 * left}%;
			width: ${100 * width}%; --hue: ${hueOf(frame.name)}`;
		this.element.append(element);
		return element;
	}

	/** @param {Frame} frame */
	zoom(frame) {
		this.focus = frame;
		hideTooltip();
		this.draw();
	}

	draw() {
		const callers = [];

		for (let frame = this.focus.parent; frame; frame = frame.parent)
			callers.unshift(frame);
		this.element.replaceChildren();
		callers.forEach((frame, depth) => this.place(frame, depth, 0, 1).classList.add("above"));

		const pending = [{ frame: this.focus, depth: callers.length, left: 0, width: 1 }];

		for (const { frame, depth, left, width } of pending) {
			let at = left;

			this.place(frame, depth, left, width);
			this.element.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
			for (const child of frame.children.sort((a, b) => this.cost(b) - this.cost(a))) {
				const share = this.cost(child) / this.cost(this.focus);

				if (share >= NARROWEST_FRAME)
					pending.push({ frame: child, depth: depth + 1, left: at, width: share });
				at += share;
			}
		}
	}
}

function flameView() {
	const [root] = readFrames();

	if (!root)
		return [];

	const graph = new FlameGraph(root);
	const metrics = ["cycles", "instructions", "imisses", "dmisses"].filter(metric => root.row[metric]);

	return [card("Flame graph", [
		searchBox("Highlight", text => {
			graph.sought = text;
			graph.draw();
		}),
		choices(metrics, metric => {
			graph.metric = metric;
			graph.draw();
		}),
		button("Reset", () => graph.zoom(root)),
	], graph.element, hint("Callers are above their callees. Click a function to zoom in, or a caller to zoom out."))];
}

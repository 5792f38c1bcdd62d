/*
 * The one chart: a canvas with a cursor that a mouse, a finger or the keyboard moves, a readout of
 * what is under it, and a table of all its numbers. What is drawn is up to a Picture.
 */
"use strict";

/** @typedef {{x: number, y: number}} Point In CSS pixels of the canvas. */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {{title: string, lines: string[][], links?: Child[]}} Tip A line is a label and a value. */
/** @typedef {{box: Box, describe: () => Tip, activate?: () => void}} Spot */
/** @typedef {[number, number]} SpotKey Its meaning is the picture's. */

/**
 * @typedef {object} Picture
 * @property {number} height
 * @property {(pen: CanvasRenderingContext2D) => void} paint
 * @property {(point: Point) => SpotKey | null} keyAt
 * @property {(key: SpotKey) => Spot | undefined} spot
 * @property {(key: SpotKey | null, across: number, down: number) => SpotKey | null} move
 * @property {SpotKey} [start] where the cursor goes whenever the picture is made
 * @property {(box: Box) => void} [select] takes a drag
 * @property {(factor: number, around: Point | null) => void} [zoom]
 */

/**
 * @typedef {object} ChartSpec
 * @property {string} id the prefix of its keys in the state
 * @property {string} label for those who cannot see it
 * @property {(width: number) => Picture} picture called again if the state that it read changes
 * @property {() => TableData} numbers
 */

/** In pixels. A shorter drag is a click. */
const SHORTEST_DRAG = 5;

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
const ZOOM_KEYS = { "+": 0.5, "=": 0.5, "-": 2 };

/**
 * @param {Point} a
 * @param {Point} b
 * @returns {Box}
 */
function boxBetween(a, b) {
	return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}

/** @param {Box} box */
function centreOf(box) {
	return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * @param {HTMLElement} element
 * @param {Box | null} box
 */
function placeOver(element, box) {
	element.hidden = !box;
	if (box)
		element.style.cssText = `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px; height: ${box.height}px`;
}

/** @param {Tip} tip */
function tipContent(tip) {
	return [html("strong", {}, tip.title),
		...tip.lines.map(([label, value]) => html("span", {}, muted(label), " ", value))];
}

function hideTooltip() {
	elementById("tooltip").hidden = true;
}

/**
 * @param {MouseEvent} event
 * @param {Tip} tip
 */
function showTooltip(event, tip) {
	const box = elementById("tooltip");
	/** @type {(at: number, size: number, room: number) => string} */
	const beside = (at, size, room) => Math.max(0, at + size + 30 < room ? at + 14 : at - size - 14) + "px";

	box.replaceChildren(...tipContent(tip));
	box.hidden = false;
	box.style.left = "0";
	box.style.top = beside(event.clientY, box.offsetHeight, innerHeight);
	box.style.left = beside(event.clientX, box.offsetWidth, innerWidth);
}

class Chart {
	/** @param {ChartSpec} spec */
	constructor(spec) {
		const ruler = html("div");

		this.spec = spec;
		this.canvas = html("canvas", {
			tabindex: 0, role: "application", "aria-label": `${spec.label}. The arrow keys move a cursor.`,
		});
		this.marker = html("div", { class: "cursor", hidden: "" });
		this.band = html("div", { class: "band", hidden: "" });
		this.readout = html("div", { class: "readout", "aria-live": "polite" });
		this.element = html("div", { class: "chart", id: `${spec.id}-chart` }, ruler,
			html("div", { class: "plot" }, this.canvas, this.marker, this.band), this.readout);
		this.width = 0;
		/** @type {Picture | null} */
		this.picture = null;
		/** @type {SpotKey | null} */
		this.cursor = null;
		/** @type {Point | null} Where a drag began, by the pointer or by Shift and an arrow. */
		this.anchor = null;
		this.isPressed = false;

		const watcher = watch(this.element, () => this.draw());

		// The ruler has no height, so drawing does not resize it.
		new ResizeObserver(() => {
			this.width = ruler.clientWidth;
			runWatcher(watcher);
		}).observe(ruler);
		this.listen();
	}

	listen() {
		const { canvas } = this;

		canvas.addEventListener("pointerdown", event => this.press(event));
		canvas.addEventListener("pointermove", event => this.point(event));
		canvas.addEventListener("pointerup", event => this.release(event));
		canvas.addEventListener("pointercancel", () => this.endDrag());
		canvas.addEventListener("pointerleave", hideTooltip);
		canvas.addEventListener("keydown", event => this.pressKey(event));
		canvas.addEventListener("wheel", event => this.turnWheel(event), { passive: false });
		canvas.addEventListener("dblclick", () => this.zoom(Infinity));
	}

	draw() {
		const { canvas, width } = this;
		const pen = canvas.getContext("2d");

		if (!width || !pen)
			return;
		isDark(); // so that a change of theme draws it again
		this.picture = this.spec.picture(width);
		canvas.style.height = `${this.picture.height}px`;
		canvas.width = Math.round(width * devicePixelRatio);
		canvas.height = Math.round(this.picture.height * devicePixelRatio);
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.font = `11px ${themeValue("mono")}`;
		pen.textBaseline = "middle";
		this.picture.paint(pen);
		this.setCursor(this.picture.start || this.cursor);
	}

	/** @param {SpotKey | null} key */
	spotOf(key) {
		return key && this.picture ? this.picture.spot(key) : undefined;
	}

	/** @param {SpotKey | null} key */
	setCursor(key) {
		const spot = this.spotOf(key);
		const tip = spot && spot.describe();

		this.cursor = spot ? key : null;
		placeOver(this.marker, spot ? spot.box : null);
		this.readout.replaceChildren(...tip ? [...tipContent(tip), ...tip.links || []] : []);
	}

	/** @param {MouseEvent} event */
	pointOf(event) {
		const box = this.canvas.getBoundingClientRect();

		return { x: clamp(event.clientX - box.left, 0, box.width), y: clamp(event.clientY - box.top, 0, box.height) };
	}

	/** @param {PointerEvent} event */
	press(event) {
		if (event.button)
			return;
		this.isPressed = true;
		this.anchor = this.pointOf(event);
		this.canvas.setPointerCapture(event.pointerId);
	}

	/**
	 * Null unless the drag is long enough, and the picture takes drags.
	 * @param {Point} end
	 */
	dragTo(end) {
		const box = this.anchor && this.picture && this.picture.select ? boxBetween(this.anchor, end) : null;

		return box && (!this.isPressed || Math.max(box.width, box.height) >= SHORTEST_DRAG) ? box : null;
	}

	endDrag() {
		this.anchor = null;
		this.isPressed = false;
		placeOver(this.band, null);
	}

	/** @param {PointerEvent} event */
	point(event) {
		const spot = this.picture && this.spotOf(this.picture.keyAt(this.pointOf(event)));

		this.canvas.classList.toggle("active", Boolean(spot && spot.activate));
		if (this.isPressed)
			placeOver(this.band, this.dragTo(this.pointOf(event)));
		if (spot && !this.isPressed && event.pointerType === "mouse")
			showTooltip(event, spot.describe());
		else
			hideTooltip();
	}

	/** @param {PointerEvent} event */
	release(event) {
		const point = this.pointOf(event);

		if (!this.isPressed || !this.picture)
			return;
		this.setCursor(this.dragTo(point) ? null : this.picture.keyAt(point));
		this.commit(point);
	}

	/**
	 * Selects what was dragged over, or else activates the spot under the cursor.
	 * @param {Point} end
	 */
	commit(end) {
		const box = this.dragTo(end);
		const spot = this.spotOf(this.cursor);

		this.endDrag();
		hideTooltip();
		if (box && this.picture && this.picture.select)
			this.picture.select(box);
		else if (spot && spot.activate)
			spot.activate();
	}

	/** The middle of the cursor, if there is one. */
	cursorPoint() {
		const spot = this.spotOf(this.cursor);

		return spot ? centreOf(spot.box) : null;
	}

	/**
	 * @param {number} factor below 1 to zoom in
	 * @param {Point | null} around
	 */
	zoom(factor, around = this.cursorPoint()) {
		if (this.picture && this.picture.zoom)
			this.picture.zoom(factor, around);
	}

	/**
	 * @param {[number, number]} arrow
	 * @param {boolean} drags
	 */
	moveCursor(arrow, drags) {
		this.anchor = drags ? this.anchor || this.cursorPoint() : null;
		this.setCursor(this.picture && this.picture.move(this.cursor, ...arrow));

		const point = this.cursorPoint();

		placeOver(this.band, point && this.dragTo(point));
		this.marker.scrollIntoView({ block: "nearest" });
	}

	/** @param {KeyboardEvent} event */
	pressKey(event) {
		const arrow = ARROWS[event.key];
		const factor = ZOOM_KEYS[event.key];
		const point = this.cursorPoint();

		if (event.ctrlKey || event.metaKey || event.altKey)
			return;
		if (arrow) {
			this.moveCursor(arrow, event.shiftKey);
		} else if (factor) {
			this.zoom(factor);
		} else if (event.key === "Enter" && point) {
			this.commit(point);
		} else if (event.key === "Escape") {
			this.endDrag();
			this.setCursor(null);
		} else {
			return;
		}
		event.preventDefault();
	}

	/**
	 * A plain wheel still scrolls the page.
	 * @param {WheelEvent} event
	 */
	turnWheel(event) {
		if (!this.picture || !this.picture.zoom || !event.ctrlKey && !event.metaKey)
			return;
		event.preventDefault();
		this.zoom(event.deltaY < 0 ? 2 / 3 : 3 / 2, this.pointOf(event));
	}

	zoomButtons() {
		return html("span", { class: "choices" }, button("Zoom in", () => this.zoom(0.5)),
			button("Zoom out", () => this.zoom(2)), button("Reset", () => this.zoom(Infinity)));
	}

	/**
	 * @param {string} title
	 * @param {Child[]} controls
	 * @param {Child[]} below
	 */
	card(title, controls, ...below) {
		const id = `${this.spec.id}-numbers`;

		return card(title, controls, this.element, ...below, disclosure(id, "Numbers", () =>
			[searchBox(`${id}.filter`, "Filter"), ...dataTable({ id, data: this.spec.numbers })]));
	}
}

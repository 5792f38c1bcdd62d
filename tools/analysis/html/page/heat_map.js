/* The heat map's controls: choosing a metric, zooming and hovering. */
"use strict";

/** In pixels. A shorter drag is a click. */
const SHORTEST_DRAG = 5;

class HeatMap {
	/** @param {string} height */
	constructor(height) {
		this.grid = heatGrid();
		this.area = this.grid.whole;
		this.metrics = ALL_ACCESSES;
		this.canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": "Accesses by address and time" });
		this.picture = new HeatPicture(this.canvas, this.grid, this.area, this.metrics);
		this.selection = html("div", { class: "selection", hidden: "" });
		this.legend = html("div", { class: "legend" });
		this.element = html("div", { class: "heat", style: `height: ${height}` }, this.canvas, this.selection);
		/** @type {PointerEvent | null} */
		this.dragStart = null;

		withTooltip(this.canvas, event => this.dragStart ? null : this.describe(event));
		this.canvas.addEventListener("pointerdown", event => this.startDrag(event));
		this.canvas.addEventListener("pointermove", event => this.drag(event));
		this.canvas.addEventListener("pointerup", event => this.endDrag(event));
		this.canvas.addEventListener("pointercancel", () => this.cancelDrag());
		this.canvas.addEventListener("dblclick", () => this.show(this.grid.whole));
		this.canvas.addEventListener("keydown", event => this.pressKey(event));
		this.canvas.addEventListener("wheel", event => this.turnWheel(event), { passive: false });
		new ResizeObserver(() => this.show(this.area)).observe(this.element);
	}

	/** @param {Area} area */
	show(area) {
		if (!this.element.isConnected)
			return;
		this.area = area;
		this.picture = new HeatPicture(this.canvas, this.grid, area, this.metrics);
		this.picture.paint();
		this.legend.replaceChildren(
			...this.metrics.map(i => legendEntry(`var(--${HEAT_METRICS[i]})`, HEAT_METRICS[i])),
			muted(`logarithmic, up to ${formatCount(this.picture.peak)}`),
			html("span", { class: "muted", id: "extent" },
				this.extent(area).map(([, value]) => value).join(", ")));
	}

	/** @param {Area} area */
	extent(area) {
		const { addresses, groupBytes, interval } = this.grid;
		const last = addresses[area.bottom - 1] + groupBytes - 1;
		const end = Math.min(area.right * interval, Number(run.cycles) || Infinity);

		return [["address", `${formatAddress(addresses[area.top])} – ${formatAddress(last)}`],
			...interval ? [["time", `${formatTime(area.left * interval)} – ${formatTime(end)}`]] : []];
	}

	/**
	 * @param {MouseEvent} event
	 * @returns {Tip | null}
	 */
	describe(event) {
		const { area, picture } = this;
		const { x, y } = picture.pointAt(event);

		if (x < area.left || x >= area.right || y < area.top || y >= area.bottom)
			return null;

		const top = area.top + Math.floor((y - area.top) / picture.rowsInBand) * picture.rowsInBand;
		const spot = {
			left: Math.floor(x), right: Math.floor(x) + 1,
			top, bottom: Math.min(top + picture.rowsInBand, area.bottom),
		};
		const cells = this.grid.within(spot);
		const atAnyTime = { ...spot, left: 0, right: Infinity };

		return {
			title: this.grid.nameObjects(cells.length ? cells : this.grid.within(atAnyTime)),
			lines: [...this.extent(spot),
				...HEAT_METRICS.map((metric, i) => [metric, formatCount(heatOf(cells, [i]))])],
		};
	}

	/**
	 * Scales the view, and moves its centre by fractions of its size.
	 * @param {number} factor
	 */
	move(factor, across = 0, down = 0) {
		const { columns, rows } = this.picture;

		this.show(this.grid.areaAround(this.area.left + columns * (0.5 + across),
			this.area.top + rows * (0.5 + down), columns * factor, rows * factor));
	}

	/** @param {KeyboardEvent} event */
	pressKey(event) {
		/** @type {Record<string, [number, number?, number?] | undefined>} */
		const moves = {
			"+": [0.5], "=": [0.5], "-": [2],
			ArrowLeft: [1, -0.25], ArrowRight: [1, 0.25], ArrowUp: [1, 0, -0.25], ArrowDown: [1, 0, 0.25],
		};
		const move = moves[event.key];

		if (!move || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		this.move(...move);
	}

	/**
	 * Keeps the spot under the pointer where it is. A plain wheel still scrolls the page.
	 * @param {WheelEvent} event
	 */
	turnWheel(event) {
		const { x, y } = this.picture.pointAt(event);
		const factor = event.deltaY < 0 ? 2 / 3 : 3 / 2;

		if (!event.ctrlKey && !event.metaKey)
			return;
		event.preventDefault();
		this.move(factor, ((x - this.area.left) / this.picture.columns - 0.5) * (1 - factor),
			((y - this.area.top) / this.picture.rows - 0.5) * (1 - factor));
	}

	/** @param {PointerEvent} event */
	startDrag(event) {
		if (event.button)
			return;
		this.dragStart = event;
		this.canvas.setPointerCapture(event.pointerId);
	}

	/** @param {PointerEvent} event */
	drag(event) {
		const start = this.dragStart;
		const box = this.canvas.getBoundingClientRect();

		if (!start)
			return;
		this.selection.hidden = false;
		Object.assign(this.selection.style, {
			left: `${Math.min(start.clientX, event.clientX) - box.left}px`,
			top: `${Math.min(start.clientY, event.clientY) - box.top}px`,
			width: `${Math.abs(start.clientX - event.clientX)}px`,
			height: `${Math.abs(start.clientY - event.clientY)}px`,
		});
	}

	cancelDrag() {
		this.dragStart = null;
		this.selection.hidden = true;
	}

	/**
	 * A drag along one axis leaves the other as it is.
	 * @param {PointerEvent} event
	 */
	endDrag(event) {
		const start = this.dragStart;
		const { area } = this;

		this.cancelDrag();
		if (!start)
			return;

		const from = this.picture.pointAt(start);
		const to = this.picture.pointAt(event);

		if (Math.abs(start.clientX - event.clientX) < SHORTEST_DRAG)
			[from.x, to.x] = [area.left, area.right];
		if (Math.abs(start.clientY - event.clientY) < SHORTEST_DRAG)
			[from.y, to.y] = [area.top, area.bottom];
		this.show(this.grid.areaAround((from.x + to.x) / 2, (from.y + to.y) / 2,
			Math.abs(to.x - from.x), Math.abs(to.y - from.y)));
	}
}

/** @param {string} height */
function heatCard(height) {
	if (!heatGrid().cells.length)
		return [];

	const map = new HeatMap(height);
	const { groupBytes, interval } = map.grid;
	const metrics = choices(["all", ...HEAT_METRICS], label => {
		map.metrics = label === "all" ? ALL_ACCESSES : [HEAT_METRICS.indexOf(label)];
		map.show(map.area);
	});
	const zoom = html("span", { class: "choices" }, button("Zoom in", () => map.move(0.5)),
		button("Zoom out", () => map.move(2)), button("Reset", () => map.show(map.grid.whole)));

	return [card(interval ? "Accesses by address and time" : "Accesses by address", [metrics, zoom],
		map.element, map.legend,
		hint(`Drag to zoom; arrow keys move. A cell is ${formatBytes(groupBytes)}` +
			(interval ? ` by ${formatCount(interval)} cycles` : "") +
			". Untouched addresses are folded away; dotted lines mark the widest gaps."))];
}

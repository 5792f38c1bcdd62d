/* The heat map's cells on a grid: intervals across, and down the addresses with gaps folded. */
"use strict";

/** @typedef {{left: number, right: number, top: number, bottom: number}} Area Ends are exclusive. */
/** @typedef {{x: number, y: number, counts: number[]}} HeatCell */

/** The order of a cell's counts. Each is also a colour of the theme. */
const HEAT_METRICS = ["fetches", "reads", "writes", "misses"];
const ALL_ACCESSES = [0, 1, 2];

/** In rows. A longer gap shrinks to this. */
const LONGEST_GAP = 2;

class HeatGrid {
	constructor() {
		const facts = factsOf("heat");
		const names = rowsOf("heat_names").map(row => String(row.object));
		const rows = rowsOf("heat");

		this.interval = Number(facts.interval);
		this.groupBytes = Number(facts.group_bytes);
		/** @type {number[]} The address of each row. */
		this.addresses = [];
		/** @type {{y: number, bytes: number}[]} The rows that follow a fold, widest gap first. */
		this.folds = [];

		const rowAt = this.layOut(rows.map(row => Number(row.group) * this.groupBytes));
		/** @type {(row: Row) => HeatCell} */
		const toCell = row => ({
			x: Number(row.column),
			y: rowAt.get(Number(row.group) * this.groupBytes) || 0,
			counts: HEAT_METRICS.map(metric => Number(row[metric])),
		});

		this.cells = rows.map(toCell);
		/** For each row, the objects that were in it at any time. */
		this.objects = groupBy(
			rowsOf("heat_objects").map(row => ({ ...toCell(row), name: names[Number(row.column)] })),
			object => object.y);
		/** @type {Area} */
		this.whole = {
			left: 0, right: largest(this.cells.map(cell => cell.x)) + 1,
			top: 0, bottom: this.addresses.length,
		};
	}

	/** @param {number[]} touched */
	layOut(touched) {
		/** @type {Map<number, number>} */
		const rowAt = new Map();
		let next = Infinity;

		for (const address of [...new Set(touched)].sort((a, b) => a - b)) {
			const bytes = address - next;

			for (let i = 0; i < LONGEST_GAP && next < address; i++, next += this.groupBytes)
				this.addresses.push(next);
			if (next < address)
				this.folds.push({ y: this.addresses.length, bytes });
			rowAt.set(address, this.addresses.length);
			this.addresses.push(address);
			next = address + this.groupBytes;
		}
		this.folds.sort((a, b) => b.bytes - a.bytes);
		return rowAt;
	}

	/** @param {Area} area */
	within(area) {
		return this.cells.filter(({ x, y }) =>
			x >= area.left && x < area.right && y >= area.top && y < area.bottom);
	}

	/**
	 * The named objects in the cells' rows, busiest first, each with the row at its middle.
	 * Objects that share a row are ranked by their shares of it over the whole run.
	 * @param {HeatCell[]} cells
	 * @param {number[]} metrics
	 */
	busiestObjects(cells, metrics) {
		const parts = [...groupBy(cells, cell => cell.y)].flatMap(([y, inRow]) => {
			const objects = this.objects.get(y) || [];
			const scale = heatOf(inRow, metrics) / heatOf(objects, metrics);

			return objects.map(object => ({ name: object.name, y, heat: scale * heatOf([object], metrics) }));
		}).filter(part => part.heat && part.name !== "(none)").sort((a, b) => a.y - b.y);

		return [...groupBy(parts, part => part.name)].map(([name, own]) => ({
			name, y: own[own.length >> 1].y, heat: own.reduce((sum, part) => sum + part.heat, 0),
		})).sort((a, b) => b.heat - a.heat);
	}

	/** @param {HeatCell[]} cells */
	nameObjects(cells) {
		const names = this.busiestObjects(cells, ALL_ACCESSES).map(object => object.name);

		return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "") ||
			(cells.length ? "No known object" : "Never accessed");
	}

	/**
	 * The area of this size and centre, moved and cut to lie on the grid.
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 * @returns {Area}
	 */
	areaAround(x, y, width, height) {
		/** @type {(centre: number, wanted: number, limit: number) => number[]} */
		const span = (centre, wanted, limit) => {
			const size = Math.min(Math.max(Math.round(wanted), 1), limit);
			const start = Math.min(Math.max(Math.round(centre - size / 2), 0), limit - size);

			return [start, start + size];
		};
		const [left, right] = span(x, width, this.whole.right);
		const [top, bottom] = span(y, height, this.whole.bottom);

		return { left, right, top, bottom };
	}
}

/**
 * @param {HeatCell[]} cells
 * @param {number[]} metrics positions in HEAT_METRICS
 */
function heatOf(cells, metrics) {
	let sum = 0;

	for (const cell of cells)
		for (const metric of metrics)
			sum += cell.counts[metric];
	return sum;
}

/** @type {HeatGrid | undefined} */
let sharedGrid;

/** Built when a view first needs it. */
function heatGrid() {
	sharedGrid = sharedGrid || new HeatGrid();
	return sharedGrid;
}

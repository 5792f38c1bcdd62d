/* The heat map's grid: intervals across, and down the addresses with gaps folded. */
"use strict";

/** @typedef {{left: number, right: number, top: number, bottom: number}} Area Ends are exclusive. */
/** @typedef {{x: number, y: number, counts: number[]}} HeatCell */

/** The order of a cell's counts. Each is also a colour of the theme. */
const HEAT_METRICS = ["fetches", "reads", "writes", "misses"];
const ALL_ACCESSES = [0, 1, 2];

/** In rows. A longer gap shrinks to this. */
const LONGEST_GAP = 2;

/**
 * Returns a function that gives the HEAT_METRICS of a stored row.
 * @param {string} name of the table
 */
function heatCounter(name) {
	const names = (tables[name] || { columns: [] }).columns.map(column => column.name);
	const [fetches, reads, writes, imisses, dmisses] = ["fetches", "reads", "writes", "imisses", "dmisses"]
		.map(metric => names.includes(metric) ? names.indexOf(metric) : names.length);

	return (/** @type {number[]} */ row) =>
		[row[fetches] || 0, row[reads] || 0, row[writes] || 0, (row[imisses] || 0) + (row[dmisses] || 0)];
}

/**
 * @param {{counts: number[]}[]} cells
 * @param {number[]} metrics positions in HEAT_METRICS
 */
function heatOf(cells, metrics) {
	let sum = 0;

	for (const cell of cells)
		for (const metric of metrics)
			sum += cell.counts[metric];
	return sum;
}

/**
 * The change of state that shows an object on the heat map.
 * @param {string} name
 * @returns {Changes}
 */
function frameObject(name) {
	return { view: "heat", object: name, low: null, high: null };
}

class HeatGrid {
	/** @param {string} cube */
	constructor(cube) {
		/** @type {(name: string) => number[][]} */
		const stored = name => /** @type {number[][]} */ ((tables[name] || { rows: [] }).rows);
		const countsOf = heatCounter("locations");

		this.cube = cube;
		this.interval = intervalOf(cube);
		this.groupBytes = Number(factsOf(cube).group_bytes);
		this.columns = Math.ceil(runEnd / this.interval);
		/** @type {number[]} The address of each row. */
		this.addresses = [];
		/** @type {{y: number, bytes: number}[]} The rows that follow a fold, widest gap first. */
		this.folds = [];
		/** By the number of a group of addresses. */
		this.rowAt = this.layOut(stored(cube).map(keyOfRow));
		/** Each object in each row that it was ever in. */
		this.locations = stored("locations").map(row => ({
			name: objectNames()[row[0]], counts: countsOf(row),
			y: this.rowAt.get(Math.floor(row[1] / this.groupBytes)) || 0,
		}));
		this.objects = groupBy(this.locations, location => location.y);
	}

	/** @param {number[]} touched groups */
	layOut(touched) {
		/** @type {Map<number, number>} */
		const rowAt = new Map();
		let next = Infinity;

		for (const group of [...new Set(touched)].sort((a, b) => a - b)) {
			const bytes = (group - next) * this.groupBytes;

			for (let i = 0; i < LONGEST_GAP && next < group; i++)
				this.addresses.push(next++ * this.groupBytes);
			if (next < group)
				this.folds.push({ y: this.addresses.length, bytes });
			rowAt.set(group, this.addresses.length);
			this.addresses.push(group * this.groupBytes);
			next = group + 1;
		}
		this.folds.sort((a, b) => b.bytes - a.bytes);
		return rowAt;
	}

	/**
	 * What the state puts in view: the scope's time, and an object or the addresses low to high.
	 * @returns {Area}
	 */
	area() {
		const { addresses, groupBytes, interval } = this;
		const { from, to } = stretchParam();
		const object = param("object");
		const framed = this.locations.filter(each => each.name === object).map(each => addresses[each.y]);
		const low = countParam("low", framed.reduce((a, b) => Math.min(a, b), framed[0] || 0));
		const high = countParam("high", framed.length ? largest(framed) + 1 : Infinity);
		const top = Math.min(addresses.filter(address => address + groupBytes <= low).length, addresses.length - 1);

		return {
			left: Math.floor(from / interval), right: Math.ceil(to / interval),
			top, bottom: Math.max(addresses.filter(address => address < high).length, top + 1),
		};
	}

	/**
	 * @param {Area} area
	 * @param {string} gesture as for setState
	 */
	show(area, gesture = "") {
		const { low, high } = this.addressesOf(area);

		setState({
			...stretchChanges(this.stretchOf(area)), object: null, low: area.top ? formatAddress(low) : null,
			high: area.bottom < this.addresses.length ? formatAddress(high) : null,
		}, gesture);
	}

	/** @param {Area} area */
	stretchOf(area) {
		return { from: area.left * this.interval, to: Math.min(area.right * this.interval, runEnd) };
	}

	/** @param {Area} area */
	addressesOf(area) {
		return { low: this.addresses[area.top], high: this.addresses[area.bottom - 1] + this.groupBytes };
	}

	/**
	 * The scope's cells in the area's rows. Each actor has cells of its own.
	 * @param {Area} area
	 * @returns {HeatCell[]}
	 */
	cells({ top, bottom }) {
		const countsOf = heatCounter(this.cube);

		return rowsInScope(this.cube)
			.map(row => ({ x: row[AT_INTERVAL], y: this.rowAt.get(row[AT_KEY]) || 0, counts: countsOf(row) }))
			.filter(cell => cell.y >= top && cell.y < bottom);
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
			name, y: own[own.length >> 1].y, heat: sumOf(own, part => part.heat),
		})).sort((a, b) => b.heat - a.heat);
	}

	/** @param {HeatCell[]} cells */
	nameObjects(cells) {
		const names = this.busiestObjects(cells, ALL_ACCESSES).map(object => object.name);

		return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "") ||
			(cells.length ? "No known object" : "No access");
	}

	/**
	 * The area's addresses and time, and the counts of its cells.
	 * @param {Area} area
	 * @param {HeatCell[]} cells
	 */
	describe(area, cells) {
		const { low, high } = this.addressesOf(area);
		const { from, to } = this.stretchOf(area);

		return [["address", `${formatAddress(low)} – ${formatAddress(high - 1)}`],
			...actors.length ? [["time", `${formatTime(from)} – ${formatTime(to)}`],
				["cycles", `${formatCount(from)} – ${formatCount(to)}`]] : [],
			...HEAT_METRICS.map((metric, i) => [metric, formatCount(heatOf(cells, [i]))])];
	}
}

const [usualGrid, fineGrid] = ["heat", "fine_heat"].map(cube => lazy(() => new HeatGrid(cube)));

/** A page may have a finer cube besides, which does not tell actors apart. */
function heatGrid() {
	return tables.fine_heat && !ACTOR_KEYS.some(key => param(key)) ? fineGrid() : usualGrid();
}

/* The picture of an area of the heat map, with its axes and the names of its busiest objects. */
"use strict";

const LABEL_HEIGHT = 15;

/** As the first number of a SpotKey, marks a name. Other keys are a column and a row of the grid. */
const HEAT_NAME = -1;

/** The arrow keys cross the picture in at most so many steps. */
const HEAT_STEPS = 64;

/** @param {string} name of a colour that is written #rrggbb */
function themeChannels(name) {
	return [1, 3, 5].map(at => parseInt(themeValue(name).slice(at, at + 2), 16));
}

/** Returns a function that grants a height to a label unless an earlier one is in the way. */
function labelPlacer() {
	/** @type {number[]} */
	const taken = [];

	return (/** @type {number} */ y) =>
		taken.every(other => Math.abs(other - y) >= LABEL_HEIGHT) && taken.push(y) > 0;
}

function chosenHeatMetrics() {
	const chosen = HEAT_METRICS.indexOf(param("heat.metric"));

	return chosen < 0 ? ALL_ACCESSES : [chosen];
}

class HeatPicture {
	/**
	 * @param {number} width
	 * @param {number} height
	 */
	constructor(width, height) {
		const right = width < NARROW_CHART ? 1 : 170;
		const hasRoom = labelPlacer();

		this.grid = heatGrid();
		this.area = this.grid.area();
		this.metrics = chosenHeatMetrics();
		this.cells = this.grid.cells(this.area);
		this.height = height;
		this.plot = { x: 76, y: 7, width: width - 76 - right, height: height - 29 };
		this.columns = this.area.right - this.area.left;
		this.rows = this.area.bottom - this.area.top;
		/** Rows that are too thin to see are added up, the same number in each band. */
		this.rowsInBand = Math.ceil(this.rows / this.plot.height);
		this.names = (right > 1 ? this.grid.busiestObjects(this.cells, this.metrics) : [])
			.filter(({ y }) => hasRoom(this.yOf(y + 0.5))).map(({ name, y }) => ({
				name,
				box: { x: width - right + 5, y: this.yOf(y + 0.5) - 7, width: right - 5, height: 14 },
				describe: () => ({ title: name, lines: [] }),
				activate: () => setState({ ...frameObject(name), view: param("view") }),
			}));
	}

	/** @param {number} column */
	xOf(column) {
		return this.plot.x + (column - this.area.left) / this.columns * this.plot.width;
	}

	/** @param {number} row */
	yOf(row) {
		return this.plot.y + (row - this.area.top) / this.rows * this.plot.height;
	}

	/**
	 * How far across and down the plot the point is. Beyond an edge counts as on it.
	 * @param {Point} point
	 */
	sharesAt({ x, y }) {
		const { plot } = this;

		return { x: clamp((x - plot.x) / plot.width, 0, 1), y: clamp((y - plot.y) / plot.height, 0, 1) };
	}

	/**
	 * @param {Point} point
	 * @returns {SpotKey}
	 */
	cellAt(point) {
		const { x, y } = this.sharesAt(point);

		return [this.area.left + Math.min(Math.floor(x * this.columns), this.columns - 1),
			this.area.top + Math.min(Math.floor(y * this.rows), this.rows - 1)];
	}

	/**
	 * @param {Point} point
	 * @returns {SpotKey | null}
	 */
	keyAt(point) {
		const name = this.names.findIndex(({ box }) => !distanceTo(box, point));

		return name >= 0 ? [HEAT_NAME, name] : distanceTo(this.plot, point) ? null : this.cellAt(point);
	}

	/**
	 * @param {SpotKey} key
	 * @returns {Spot | undefined}
	 */
	spot([left, row]) {
		const { area, grid, rowsInBand } = this;
		const top = row - (row - area.top) % rowsInBand;
		const bottom = Math.min(top + rowsInBand, area.bottom);

		if (left === HEAT_NAME)
			return this.names[row];
		if (left < area.left || left >= area.right || row < area.top || row >= area.bottom)
			return undefined;
		return {
			box: boxBetween({ x: this.xOf(left), y: this.yOf(top) }, { x: this.xOf(left + 1), y: this.yOf(bottom) }),
			describe: () => {
				const atAnyTime = this.cells.filter(cell => cell.y >= top && cell.y < bottom);
				const cells = atAnyTime.filter(cell => cell.x === left);

				return {
					title: grid.nameObjects(cells.length ? cells : atAnyTime),
					lines: grid.describe({ left, right: left + 1, top, bottom }, cells),
				};
			},
		};
	}

	/**
	 * The view follows a cursor that leaves it.
	 * @param {SpotKey | null} key
	 * @param {number} across
	 * @param {number} down
	 * @returns {SpotKey}
	 */
	move(key, across, down) {
		const { area, grid } = this;

		if (!key || key[0] === HEAT_NAME)
			return this.cellAt(centreOf(this.plot));

		const x = clamp(key[0] + across * Math.ceil(this.columns / HEAT_STEPS), 0, grid.columns - 1);
		const y = clamp(key[1] + down * Math.ceil(this.rows / HEAT_STEPS), 0, grid.addresses.length - 1);
		const right = x - clamp(x, area.left, area.right - 1);
		const lower = y - clamp(y, area.top, area.bottom - 1);

		if (right || lower)
			grid.show({
				left: area.left + right, right: area.right + right, top: area.top + lower, bottom: area.bottom + lower,
			}, "pan");
		return [x, y];
	}

	/**
	 * A drag along one axis leaves the other as it is.
	 * @param {Box} box
	 */
	select(box) {
		const [left, top] = this.cellAt(box);
		const [right, bottom] = this.cellAt({ x: box.x + box.width, y: box.y + box.height });

		this.grid.show({
			...this.area,
			...box.width >= Math.min(SHORTEST_DRAG, box.height) && { left, right: right + 1 },
			...box.height >= Math.min(SHORTEST_DRAG, box.width) && { top, bottom: bottom + 1 },
		});
	}

	/**
	 * @param {number} factor
	 * @param {Point | null} around
	 */
	zoom(factor, around) {
		const { area, grid } = this;
		const { x, y } = this.sharesAt(around || centreOf(this.plot));
		const across = scaleSpan({ from: area.left, to: area.right }, factor, x, grid.columns);
		const down = scaleSpan({ from: area.top, to: area.bottom }, factor, y, grid.addresses.length);

		grid.show({ left: across.from, right: across.to, top: down.from, bottom: down.to },
			factor < Infinity ? "zoom" : "");
	}

	/** A pixel for each band and column: its hue mixes the metrics, its strength is logarithmic. */
	pixels() {
		const image = new ImageData(this.columns, Math.ceil(this.rows / this.rowsInBand));
		const colours = HEAT_METRICS.map(themeChannels);
		const sums = new Float64Array(image.data.length);
		let peak = 0;

		for (const cell of this.cells) {
			const band = Math.floor((cell.y - this.area.top) / this.rowsInBand);
			const at = 4 * (band * this.columns + cell.x - this.area.left);

			for (const metric of this.metrics) {
				for (let channel = 0; channel < 3; channel++)
					sums[at + channel] += cell.counts[metric] * colours[metric][channel];
				sums[at + 3] += cell.counts[metric];
			}
			peak = Math.max(peak, sums[at + 3]);
		}
		for (let at = 0; at < sums.length; at += 4) {
			const count = sums[at + 3];

			if (!count)
				continue;
			for (let channel = 0; channel < 3; channel++)
				image.data[at + channel] = sums[at + channel] / count;
			image.data[at + 3] = 55 + 200 * Math.log1p(count) / Math.log1p(peak);
		}
		return image;
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintCells(pen) {
		const { plot } = this;
		const image = this.pixels();
		const small = html("canvas", { width: image.width, height: image.height });
		const smallPen = small.getContext("2d");

		if (smallPen)
			smallPen.putImageData(image, 0, 0);
		paintBox(pen, plot, themeValue("plot"));
		pen.imageSmoothingEnabled = false;
		pen.drawImage(small, 0, 0, this.columns, this.rows / this.rowsInBand, plot.x, plot.y, plot.width, plot.height);
		pen.strokeStyle = themeValue("line");
		pen.strokeRect(plot.x - 0.5, plot.y - 0.5, plot.width + 1, plot.height + 1);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintAddresses(pen) {
		const { plot } = this;
		const { top, bottom } = this.area;
		const hasRoom = labelPlacer();
		/** @type {(row: number) => boolean} */
		const label = row => {
			const fits = hasRoom(this.yOf(row));

			if (fits) {
				pen.fillText(formatAddress(this.grid.addresses[row]), plot.x - 7, this.yOf(row));
				pen.fillRect(plot.x - 4, Math.floor(this.yOf(row)), 4, 1);
			}
			return fits;
		};

		pen.fillStyle = themeValue("muted");
		pen.textAlign = "right";
		label(top);
		for (const { y } of this.grid.folds.filter(fold => fold.y > top && fold.y < bottom)) {
			if (label(y))
				for (let x = 0; x < plot.width - 2; x += 6)
					pen.fillRect(plot.x + x, Math.floor(this.yOf(y)) - 1, 2, 0.7);
		}
		for (let y = 0; y < plot.height; y += 3 * LABEL_HEIGHT)
			label(top + Math.floor(y / plot.height * this.rows));
	}

	/** @param {CanvasRenderingContext2D} pen */
	paint(pen) {
		const { area, grid } = this;

		this.paintCells(pen);
		this.paintAddresses(pen);
		if (actors.length)
			paintTimeAxis(pen, this.plot, { from: area.left * grid.interval, to: area.right * grid.interval }, false);
		for (const { name, box } of this.names) {
			paintBox(pen, { x: box.x - 4, y: Math.floor(box.y + 7), width: 4, height: 1 }, themeValue("muted"));
			paintLabel(pen, box, name, themeValue("accent"));
		}
	}
}

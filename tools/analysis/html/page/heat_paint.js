/* Paints an area of the heat map, with its axes and the names of its busiest objects. */
"use strict";

const HEAT_MARGIN = { left: 84, top: 6, right: 170, bottom: 22 };
const LABEL_HEIGHT = 15;

/** @param {string} name */
function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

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

class HeatPicture {
	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {HeatGrid} grid
	 * @param {Area} area
	 * @param {number[]} metrics positions in HEAT_METRICS
	 */
	constructor(canvas, grid, area, metrics) {
		this.canvas = canvas;
		this.grid = grid;
		this.area = area;
		this.metrics = metrics;
		this.cells = grid.within(area);
		this.width = Math.max(canvas.clientWidth - HEAT_MARGIN.left - HEAT_MARGIN.right, 1);
		this.height = Math.max(canvas.clientHeight - HEAT_MARGIN.top - HEAT_MARGIN.bottom, 1);
		this.columns = area.right - area.left;
		this.rows = area.bottom - area.top;
		/** Rows that are too thin to see are added up, the same number in each band. */
		this.rowsInBand = Math.max(Math.ceil(this.rows / this.height), 1);
		/** The count of the darkest spot, once it is painted. */
		this.peak = 0;
	}

	/** @param {number} column */
	xOf(column) {
		return HEAT_MARGIN.left + (column - this.area.left) / this.columns * this.width;
	}

	/** @param {number} row */
	yOf(row) {
		return HEAT_MARGIN.top + (row - this.area.top) / this.rows * this.height;
	}

	/**
	 * The place on the grid that is under the pointer, in fractions of columns and rows.
	 * @param {MouseEvent} event
	 */
	pointAt(event) {
		const box = this.canvas.getBoundingClientRect();

		return {
			x: this.area.left + (event.clientX - box.left - HEAT_MARGIN.left) / this.width * this.columns,
			y: this.area.top + (event.clientY - box.top - HEAT_MARGIN.top) / this.height * this.rows,
		};
	}

	/** A pixel for each band and column: its hue mixes the metrics, its strength is logarithmic. */
	spots() {
		const image = new ImageData(this.columns, Math.ceil(this.rows / this.rowsInBand));
		const colours = HEAT_METRICS.map(themeChannels);
		const sums = new Float64Array(image.data.length);

		for (const cell of this.cells) {
			const band = Math.floor((cell.y - this.area.top) / this.rowsInBand);
			const at = 4 * (band * this.columns + cell.x - this.area.left);

			for (const metric of this.metrics) {
				for (let channel = 0; channel < 3; channel++)
					sums[at + channel] += cell.counts[metric] * colours[metric][channel];
				sums[at + 3] += cell.counts[metric];
			}
			this.peak = Math.max(this.peak, sums[at + 3]);
		}
		for (let at = 0; at < sums.length; at += 4) {
			const count = sums[at + 3];

			if (!count)
				continue;
			for (let channel = 0; channel < 3; channel++)
				image.data[at + channel] = sums[at + channel] / count;
			image.data[at + 3] = 55 + 200 * Math.log1p(count) / Math.log1p(this.peak);
		}
		return image;
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintSpots(pen) {
		const image = this.spots();
		const small = html("canvas", { width: image.width, height: image.height });
		const smallPen = small.getContext("2d");

		if (smallPen)
			smallPen.putImageData(image, 0, 0);
		pen.fillStyle = themeValue("plot");
		pen.fillRect(HEAT_MARGIN.left, HEAT_MARGIN.top, this.width, this.height);
		pen.imageSmoothingEnabled = false;
		pen.drawImage(small, 0, 0, this.columns, this.rows / this.rowsInBand,
			HEAT_MARGIN.left, HEAT_MARGIN.top, this.width, this.height);
		pen.strokeStyle = themeValue("line");
		pen.strokeRect(HEAT_MARGIN.left - 0.5, HEAT_MARGIN.top - 0.5, this.width + 1, this.height + 1);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintAddresses(pen) {
		const { top, bottom } = this.area;
		const hasRoom = labelPlacer();
		/** @type {(row: number) => boolean} */
		const label = row => {
			const fits = hasRoom(this.yOf(row));

			if (fits) {
				pen.fillText(formatAddress(this.grid.addresses[row]), HEAT_MARGIN.left - 7, this.yOf(row));
				pen.fillRect(HEAT_MARGIN.left - 4, Math.floor(this.yOf(row)), 4, 1);
			}
			return fits;
		};

		pen.textAlign = "right";
		label(top);
		for (const { y } of this.grid.folds.filter(fold => fold.y > top && fold.y < bottom)) {
			if (label(y))
				for (let x = 0; x < this.width - 2; x += 6)
					pen.fillRect(HEAT_MARGIN.left + x, Math.floor(this.yOf(y)) - 1, 2, 0.7);
		}
		for (let y = 0; y < this.height; y += 3 * LABEL_HEIGHT)
			label(top + Math.floor(y / this.height * this.rows));
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintTimes(pen) {
		const { interval } = this.grid;
		const y = HEAT_MARGIN.top + this.height;

		pen.textAlign = "center";
		for (const cycle of timeTicks(this.area.left * interval, this.area.right * interval, this.width / 90)) {
			pen.fillRect(Math.floor(this.xOf(cycle / interval)), y, 1, 4);
			pen.fillText(formatTime(cycle), this.xOf(cycle / interval), y + 13);
		}
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintNames(pen) {
		const hasRoom = labelPlacer();
		const x = HEAT_MARGIN.left + this.width;

		pen.textAlign = "left";
		pen.fillStyle = themeValue("text");
		for (const { name, y: row } of this.grid.busiestObjects(this.cells, this.metrics)) {
			const y = this.yOf(row + 0.5);

			if (hasRoom(y)) {
				pen.fillRect(x + 1, Math.floor(y), 4, 1);
				pen.fillText(name.length > 24 ? name.slice(0, 23) + "…" : name, x + 8, y);
			}
		}
	}

	paint() {
		const { canvas } = this;
		const pen = canvas.getContext("2d");

		if (!pen)
			return;
		canvas.width = canvas.clientWidth * devicePixelRatio;
		canvas.height = canvas.clientHeight * devicePixelRatio;
		pen.scale(devicePixelRatio, devicePixelRatio);
		this.paintSpots(pen);
		pen.font = `11px ${themeValue("mono")}`;
		pen.textBaseline = "middle";
		pen.fillStyle = themeValue("muted");
		this.paintAddresses(pen);
		if (this.grid.interval)
			this.paintTimes(pen);
		this.paintNames(pen);
	}
}

#include "peripheral/ethernet_registers.h"

static const struct bit_field moder_bits[] = {
	{ "RXEN", 0, 1 },      { "TXEN", 1, 1 },    { "NOPRE", 2, 1 },	{ "BRO", 3, 1 },
	{ "IAM", 4, 1 },       { "PRO", 5, 1 },	    { "IFG", 6, 1 },	{ "LOOPBCK", 7, 1 },
	{ "NOBCKOF", 8, 1 },   { "EXDFREN", 9, 1 }, { "FULLD", 10, 1 }, { "RST", 11, 1 },
	{ "DLYCRCEN", 12, 1 }, { "CRCEN", 13, 1 },  { "HUGEN", 14, 1 }, { "PAD", 15, 1 },
	{ "RECSMALL", 16, 1 }, { NULL, 0, 0 },
};

static const struct bit_field int_bits[] = {
	{ "TXB", 0, 1 },  { "TXE", 1, 1 }, { "RXB", 2, 1 }, { "RXE", 3, 1 },
	{ "BUSY", 4, 1 }, { "TXC", 5, 1 }, { "RXC", 6, 1 }, { NULL, 0, 0 },
};

static const struct bit_field packetlen_bits[] = {
	{ "MAXFL", 0, 16 },
	{ "MINFL", 16, 16 },
	{ NULL, 0, 0 },
};

static const struct bit_field collconf_bits[] = {
	{ "COLLVALID", 0, 6 },
	{ "MAXRET", 16, 4 },
	{ NULL, 0, 0 },
};

static const struct bit_field ctrlmoder_bits[] = {
	{ "PASSALL", 0, 1 },
	{ "RXFLOW", 1, 1 },
	{ "TXFLOW", 2, 1 },
	{ NULL, 0, 0 },
};

static const struct bit_field miimoder_bits[] = {
	{ "CLKDIV", 0, 8 },
	{ "MIINOPRE", 8, 1 },
	{ NULL, 0, 0 },
};

static const struct bit_field miicommand_bits[] = {
	{ "SCANSTAT", 0, 1 },
	{ "RSTAT", 1, 1 },
	{ "WCTRLDATA", 2, 1 },
	{ NULL, 0, 0 },
};

static const struct bit_field miiaddress_bits[] = {
	{ "FIAD", 0, 5 },
	{ "RGAD", 8, 5 },
	{ NULL, 0, 0 },
};

static const struct bit_field miistatus_bits[] = {
	{ "LINKFAIL", 0, 1 },
	{ "BUSY", 1, 1 },
	{ "NVALID", 2, 1 },
	{ NULL, 0, 0 },
};

#define REGISTER(name, initial, writable, bits) \
	[name] = { #name, 4 * (name), initial, writable, bits }

const struct device_register ethernet_registers[REGISTER_COUNT + 1] = {
	REGISTER(MODER, 0xa000, 0x1ffff, moder_bits),
	REGISTER(INT_SOURCE, 0, 0, int_bits),
	REGISTER(INT_MASK, 0, 0x7f, int_bits),
	REGISTER(IPGT, 0x12, 0x7f, NULL),
	REGISTER(IPGR1, 0x0c, 0x7f, NULL),
	REGISTER(IPGR2, 0x12, 0x7f, NULL),
	REGISTER(PACKETLEN, 0x00400600, UINT32_MAX, packetlen_bits),
	REGISTER(COLLCONF, 0x000f003f, 0x000f003f, collconf_bits),
	REGISTER(TX_BD_NUM, 0x40, 0xff, NULL),
	REGISTER(CTRLMODER, 0, 7, ctrlmoder_bits),
	REGISTER(MIIMODER, 0x64, 0x1ff, miimoder_bits),
	REGISTER(MIICOMMAND, 0, 7, miicommand_bits),
	REGISTER(MIIADDRESS, 0, 0x1f1f, miiaddress_bits),
	REGISTER(MIITX_DATA, 0, 0xffff, NULL),
	REGISTER(MIIRX_DATA, 0, 0, NULL),
	REGISTER(MIISTATUS, 0, 0, miistatus_bits),
	REGISTER(MAC_ADDR0, 0, UINT32_MAX, NULL),
	REGISTER(MAC_ADDR1, 0, 0xffff, NULL),
	REGISTER(HASH0, 0, UINT32_MAX, NULL),
	REGISTER(HASH1, 0, UINT32_MAX, NULL),
	REGISTER(TXCTRL, 0, 0xffff, NULL),
};

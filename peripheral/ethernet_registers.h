/* The registers of the OpenCores Ethernet MAC, numbered by word. */
#ifndef PERIPHERAL_ETHERNET_REGISTERS_H
#define PERIPHERAL_ETHERNET_REGISTERS_H

#include "peripheral/device.h"

enum ethernet_register {
	MODER,
	INT_SOURCE,
	INT_MASK,
	IPGT,
	IPGR1,
	IPGR2,
	PACKETLEN,
	COLLCONF,
	TX_BD_NUM,
	CTRLMODER,
	MIIMODER,
	MIICOMMAND,
	MIIADDRESS,
	MIITX_DATA,
	MIIRX_DATA,
	MIISTATUS,
	MAC_ADDR0,
	MAC_ADDR1,
	HASH0,
	HASH1,
	TXCTRL,
	REGISTER_COUNT
};

extern const struct device_register ethernet_registers[REGISTER_COUNT + 1];

#endif

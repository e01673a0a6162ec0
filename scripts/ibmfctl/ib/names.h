/* SPDX-License-Identifier: GPL-2.0-only */
/* The specification's names for the numbers in a MAD. */
#ifndef IB_NAMES_H
#define IB_NAMES_H

#include "util/util.h"

#define SERVICE_TEXT_SIZE sizeof("0x0123456789abcdef")

/* These return NULL for a number that has no name. */
const char *class_name(int mgmt_class);
const char *attr_name(int mgmt_class, int attr);

/* These return the name, or else the number as an interned string. */
const char *class_text(int mgmt_class);
const char *method_text(int method);
const char *attr_text(int mgmt_class, int attr);
const char *status_text(int mgmt_class, int status);
const char *reject_text(int reason);
const char *rmpp_status_text(int status);

/* rdma_cm's port number in a service ID, or -1 if the ID is of another kind. */
int service_port(uint64_t service);
/* Writes that port number, or else the ID. Peers can choose too many IDs to intern them. */
const char *service_text(char buffer[SERVICE_TEXT_SIZE], uint64_t service);

/* Whether @word, in any case, is the name of some class, or of some attribute. */
bool is_class_word(const char *word);
bool is_attr_word(const char *word);
/* Whether @word, in any case, is the name of this class, or of this attribute. */
bool class_is_called(int mgmt_class, const char *word);
bool attr_is_called(int mgmt_class, int attr, const char *word);

#endif

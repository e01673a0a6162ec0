/* SPDX-License-Identifier: GPL-2.0-only */
/* The specification's names for the numbers in a MAD. */
#ifndef MAD_NAMES_H
#define MAD_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum {
	CLASS_SMP = 0x01,
	CLASS_SA = 0x03,
	CLASS_PERF = 0x04,
	CLASS_CM = 0x07,
	CLASS_SMP_DIRECTED = 0x81,
};

/* Room for any of the texts below. */
#define NAME_SIZE 48

/* These give NULL for a number that has no name. */
const char *class_name(int mgmt_class);
const char *attr_name(int mgmt_class, int attr);

/* These give the name, or else the number in hex, for which they use @buffer. */
const char *class_text(char buffer[NAME_SIZE], int mgmt_class);
const char *method_text(char buffer[NAME_SIZE], int method);
const char *attr_text(char buffer[NAME_SIZE], int mgmt_class, int attr);
const char *status_text(char buffer[NAME_SIZE], int mgmt_class, int status);
const char *reject_text(char buffer[NAME_SIZE], int reason);
const char *rmpp_status_text(char buffer[NAME_SIZE], int status);
/* rdma_cm's port number, or else the service ID. */
const char *service_text(char buffer[NAME_SIZE], uint64_t service);

/* rdma_cm's port number in a service ID, or -1 if it is another kind. */
int service_port(uint64_t service);

/* Whether @word, in any case, names the class or the attribute of any MAD, or of this one. */
bool is_class_word(const char *word);
bool is_attr_word(const char *word);
bool class_is_called(int mgmt_class, const char *word);
bool attr_is_called(int mgmt_class, int attr, const char *word);

#endif

/* Which ops touch an array. A call that works on parts of its arrays must know of every one. */
#ifndef SLF_KIR_ACCESS_H
#define SLF_KIR_ACCESS_H

#include "kir/kir.h"

typedef struct {
    const KArray *array; /* NULL if the node touches none; otherwise its first operand is the index */
    int offset_operand;  /* the operand that is added to the index, or 0 if there is none */
} KAccess;

KAccess kir_access(const KNode *node);

#endif

/* Arrays that a loop grows by subscripts in an irregular way, as in `if found, place(k) = i; end`.
 *
 * Such an array is given its largest size before the loop, and is cut to what the stores have reached afterwards. No
 * round then depends on how far the others have grown it. For the while, its variable holds a cell of the array and of
 * those extents. Any use that might tell the difference starts the specialisation again, without this. */
#ifndef SLF_FRONT_PRESIZED_H
#define SLF_FRONT_PRESIZED_H

#include "front/carried.h"

/* Given the trials of a loop and the store before it, makes that store ready for them to be made again. NULL if no
 * array qualifies. */
const Presized *presized_begin(Compiler *c, const LoopUse *uses, const Carried *carried, Store *entry);
void presized_close_round(Compiler *c, const Presized *list);
/* After the loop, gives the variables their arrays back. */
void presized_finish(Compiler *c, const Presized *list);
_Noreturn void presized_give_up(Compiler *c, const Presized *p);
/* Gives up if the slot, which is about to be read or set as a whole, holds one. */
void presized_note_whole_use(Compiler *c, size_t index);

/* Among those of the loop that is being staged; NULL unless the slot holds one, or the expression is v(...) of one. */
const Presized *presized_at(const Compiler *c, size_t index);
const Presized *presized_indexed(const Compiler *c, const Expr *expr);

enum { PRESIZED_ARRAY }; /* its place in the cell */
const Value *presized_array(const Compiler *c, const Presized *p);
/* The subscripts must not have used `end`. */
const Value *presized_read(Compiler *c, const Presized *p, Subscripts subscripts);
void presized_write(Compiler *c, const Presized *p, Subscripts subscripts, const Value *value);

#endif

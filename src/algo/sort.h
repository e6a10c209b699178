/* The sorts that build_sort chooses among. */
#ifndef SLF_ALGO_SORT_H
#define SLF_ALGO_SORT_H

#include "algo/algo.h"

/* Integers as wide as the floats, and in their order: both zeros are one, and NaN is the largest but one. */
KNode *sort_ordinal(KBuilder *b, KNode *x);

bool suits_sorting_in_runs(const Team *team, Lines lines, ElemType elem);
KArray *sort_in_runs(Algo *a, Lines lines, KNode *extent, Source source);

#endif

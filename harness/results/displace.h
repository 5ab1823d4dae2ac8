// A folder has one place for each case, so a run that measures something else under the same key,
// such as another range, would displace what is there.
#pragma once

#include "harness/results/result_set.h"

// Fails if a planned case would displace one of the earlier results of `folder`.
bool displace_check(const char *folder, const ResultSet *earlier, const ResultSet *planned,
                    GError **error);

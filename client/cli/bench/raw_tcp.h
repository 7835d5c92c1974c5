// The floor that a link sets: the bench's traffic over one blocking TCP connection.
#pragma once

#include <string>

#include "client/cli/bench/rows.h"
#include "common/result.h"

namespace yonder::cli {

// Prints "listening on ADDR", then serves one client at a time. Returns only on failure.
Status ServeRawTcp(const std::string& address);

// Prints findings for the launch row (a bare round trip), the round-trip row (4 KiB each way) and
// the bulk row.
Status MeasureRawTcp(const Workload& workload, const std::string& address);

// Whether MeasureRawTcp would measure anything.
bool HasRawTcpRows(const Workload& workload);

}  // namespace yonder::cli

// Finds the separate regions of a domain's fluid, and the openings that reach each.
#pragma once

#include <millrace/domain/domain.hpp>

namespace millrace {

bool may_seal_fluid(const DomainSetup& setup);

/// For each box, the fluid to leave out: what discs seal off behind them, and small pockets beside
/// it. Throws InputError for a disc that cuts no fluid or faces away from it, for an inlet whose
/// fluid has no way out, and for much fluid that no opening reaches. MPI-collective; all ranks get
/// all runs.
std::vector<std::vector<CellRun>> sealed_fluid(const std::vector<Domain>& boxes);

}  // namespace millrace

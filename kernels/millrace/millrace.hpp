// The public interface of Millrace. Whatever is in a namespace called `detail` is not part of it.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/field/field.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/lbm/assessment.hpp>
#include <millrace/lbm/coefficients.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/monitors.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/lbm/probe.hpp>

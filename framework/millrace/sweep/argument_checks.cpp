// Refuses a sweep whose fields do not fit together, or do not fit its kernel.
#include <fmt/format.h>

#include <millrace/sweep/arguments.hpp>

namespace millrace::detail {
namespace {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// What the checks need to know of a field, whatever its number type.
struct FieldFacts {
  const std::string& name;
  const Grid& grid;
  Device device;
  int components;
  int ghosts;
  bool is_borrowed;
  const void* first;
};

FieldFacts facts_of(AnyField field) {
  return std::visit(
      [](auto* own) {
        return FieldFacts{own->name(),       own->grid(),   own->device(),
                          own->components(), own->ghosts(), FieldAccess::is_borrowed(*own),
                          own->ref().first};
      },
      field);
}

void check_alike(const FieldFacts& first, const FieldFacts& other, bool handles_faces) {
  if (other.grid != first.grid) {
    refuse(R"(the fields "{}" and "{}" are on different grids. Make them from the same Grid.)",
           first.name, other.name);
  }
  if (other.device != first.device) {
    refuse(R"(the fields "{}" and "{}" are on different devices, {} and {}. Make them on one.)",
           first.name, other.name, first.device.name(), other.device.name());
  }
  if (handles_faces && other.ghosts != first.ghosts) {
    refuse(R"(this kernel needs "{}" and "{}" to have the same number of ghost layers.)",
           first.name, other.name);
  }
}

/// A view that a field has borrowed needs ghost cells only if the sweep reads some.
void check_halo(const FieldFacts& field, int radius, bool handles_faces, bool reads_ghosts) {
  for (int axis = 0; axis < field.grid.dimensions(); ++axis) {
    if (field.grid.wraps(axis)) continue;
    if (field.ghosts < radius && (reads_ghosts || !field.is_borrowed)) {
      refuse(
          R"(the halo of "{0}" is {1} wide, but the kernel's radius is {2}. Make the field with {{.ghosts = {2}}}.)",
          field.name, field.ghosts, radius);
    }
    if (const int blocks = field.grid.blocks()[axis];
        blocks > 1 && field.grid.cells()[axis] / blocks < radius) {
      refuse(
          R"(a rank has fewer cells of "{}" along {} than the kernel's radius, {}. Use fewer ranks.)",
          field.name, "xyz"[axis], radius);
    }
    if (!handles_faces && field.grid.box().extent(axis) < radius) {
      refuse(
          R"("{}" has fewer cells along {} than the kernel's radius, {}, so its halo has nothing to mirror. Use more cells.)",
          field.name, "xyz"[axis], radius);
    }
  }
}

void check_where(const Where& where, const FieldFacts& field) {
  const Box& own = field.grid.box();
  const Box box = where.box_in(field.grid);
  if (box.size() > 0 && intersection(box, field.grid.global_box()) != box) {
    refuse(R"(the sweep's box reaches outside the {} cells of "{}". Shrink it.)",
           field.grid.describe_cells(), field.name);
  }
  if (where.mask != nullptr &&
      (where.mask->ref().box != own || where.mask->device() != field.device)) {
    refuse(
        R"(the sweep's mask is not for the grid and the device of "{}". Make it from the grid's box.)",
        field.name);
  }
}

}  // namespace

void check_sweep(FieldList inputs, FieldList outputs, const KernelFacts& kernel,
                 const Where& where) {
  const FieldFacts first = facts_of(inputs.empty() ? outputs.front() : inputs.front());
  if (kernel.dimensions != 0 && kernel.dimensions != first.grid.dimensions()) {
    refuse(R"(the kernel is for {}-D grids, but "{}" is {}-D.)", kernel.dimensions, first.name,
           first.grid.dimensions());
  }
  const bool reads_ghosts = first.grid.is_distributed() || kernel.handles_faces ||
                            std::ranges::any_of(inputs, [&](AnyField input) {
                              return reads_ghost_cells(input, kernel.radius);
                            });
  for (const AnyField input : inputs) {
    check_alike(first, facts_of(input), kernel.handles_faces);
    check_halo(facts_of(input), kernel.radius, kernel.handles_faces, reads_ghosts);
  }
  for (const AnyField each : outputs) {
    const FieldFacts output = facts_of(each);
    const auto is_output = [&](AnyField other) { return facts_of(other).first == output.first; };
    check_alike(first, output, kernel.handles_faces);
    if (std::ranges::any_of(inputs, is_output) && (kernel.radius > 0 || output.components > 1)) {
      refuse(
          R"(the sweep writes "{}" while it reads {} of it. Write to another field, or use iterate. )"
          "To read only the cell's own old value, leave the field out of reads() and call its "
          "output: out().",
          output.name, kernel.radius > 0 ? "the neighbours" : "other components");
    }
    if (std::ranges::count_if(outputs, is_output) > 1)
      refuse(R"("{}" is written twice. List it once.)", output.name);
    if (kernel.returns_number && output.components > 1) {
      refuse(
          R"(the kernel returns one number, but "{}" has {} components. Return a Vec, or take the )"
          "output as a parameter and assign to out[c].",
          output.name, output.components);
    }
  }
  check_where(where, first);
}

void check_inputs(std::initializer_list<AnyField> inputs, int radius) {
  check_sweep(inputs, {}, {.radius = radius});
}

void check_iterate(FieldList inputs, FieldList state, const KernelFacts& kernel, const Where& where,
                   Index steps) {
  if (steps < 0) refuse("iterate cannot make a negative number of steps.");
  check_sweep(inputs, {}, kernel, where);
  check_sweep({}, state, kernel, where);
  for (const AnyField coefficient : inputs.subspan(state.size())) {
    if (std::ranges::count(state, coefficient) > 0)
      refuse(R"(iterate advances "{}", so the kernel reads it already. Leave it out of reads().)",
             facts_of(coefficient).name);
  }
  if (steps > 1) halo_time(inputs, where, 1);  // throws before any step is made
}

}  // namespace millrace::detail

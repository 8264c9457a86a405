// Saves and restores fields in a checkpoint, under "fields/NAME". Ghost cells
// are not stored.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/field/packing.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>

namespace millrace {
namespace detail {

template <class T>
CellArray cells_of(const Field<T>& field) {
  return {field.grid(), field.device(), value_type_of<T>(), field.components()};
}

}  // namespace detail

/// The field's values are read later, by Checkpoint::write. `name` defaults to the field's name.
template <class T>
void save(const Field<T>& field, Checkpoint& checkpoint, const std::string& name = "") {
  checkpoint.add("fields/" + (name.empty() ? field.name() : name), detail::cells_of(field),
                 [&field](const Box& box, void* values) {
                   detail::pack(field.device(), detail::FieldAccess::view(field).part(box).ref(),
                                values);
                 });
}

template <class T>
void restore(Field<T>& field, const CheckpointReader& checkpoint, const std::string& name = "") {
  checkpoint.read("fields/" + (name.empty() ? field.name() : name), detail::cells_of(field),
                  [&field](const Box& box, const void* values) {
                    detail::unpack(field.device(), detail::FieldAccess::view(field).part(box).ref(),
                                   values);
                  });
  detail::FieldAccess::stamp(field).note_change();
}

}  // namespace millrace

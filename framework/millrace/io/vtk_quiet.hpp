// For the sources in this folder only: it includes VTK.
#pragma once

#include <vtkObject.h>

namespace millrace::detail {

/// Keeps VTK from printing while it lives. A failure is reported once, as an exception.
class QuietVtk {
 public:
  QuietVtk() { vtkObject::GlobalWarningDisplayOff(); }
  ~QuietVtk() { vtkObject::SetGlobalWarningDisplay(was_on_); }
  QuietVtk(const QuietVtk&) = delete;
  QuietVtk& operator=(const QuietVtk&) = delete;

 private:
  int was_on_ = vtkObject::GetGlobalWarningDisplay();
};

}  // namespace millrace::detail

// A backward pass in which no user's code runs depends only on its graph and on the layouts of what was saved. That is
// its *signature*, which goes into the trace as one step. The first time, the engine then defers its calls one by one.
// After that, the cursor jumps to where they led, and no rule runs.
#include "graph/session.h"

namespace rushlight::graph {

class BackwardSignature {
 public:
  BackwardSignature(Session& session, Pass& pass) : session_(session), pass_(pass), lookup_(session.segment_) {}

  // Null if this pass must run as usual.
  Step* enter(std::span<Tensor* const> seeds) {
    if (!read(seeds)) return lookup_.take_back(), nullptr;
    Step* step = session_.likely_step(lookup_);
    if (!step && !session_.traces_->find(lookup_.key)) {
      auto mark = std::make_unique<Operation>();
      mark->key.assign(lookup_.key.begin(), lookup_.key.end());
      session_.traces_->add(std::move(mark)), session_.charge(pass_.tasks().size());
    }
    Operation* const mark = step ? nullptr : session_.traces_->find(lookup_.key);
    if (mark) step = session_.step_for(*mark, lookup_);
    step ? session_.advance(*step, lookup_) : lookup_.take_back();
    return step;
  }

  bool can_take(const Shortcut& shortcut) const {
    const auto suits = [](std::optional<double> known, const SavedScalar& saved) {
      return !known || std::bit_cast<int64_t>(*known) == std::bit_cast<int64_t>(saved.real);
    };
    return std::ranges::equal(shortcut.saved_scalars, scalars_, suits) &&
           std::ranges::all_of(shortcut.checked, [&](const Step* step) {
             const IndexBounds& bounds = *step->operation->bounds;
             return bounds.hold(session_.segment_.address(step->places[bounds.operand]));
           });
  }

  void take(const Shortcut& shortcut) {
    Segment& segment = session_.segment_;
    session_.charge(session_.cursor_->length - shortcut.end->length);
    segment.add_slots(shortcut.end->slot_count - segment.slot_count());
    segment.scalars.insert(segment.scalars.end(), shortcut.scalars.begin(), shortcut.scalars.end());
    for (const auto& [place, saved] : shortcut.passed_on) {
      segment.scalars[lookup_.scalar_count + place] = scalars_[saved].value;
    }
    session_.cursor_ = shortcut.end;
    // Making a tensor may run the host's code, so the segment is put in order first.
    Small<Ref<Array>, 16> arrays(shortcut.gradients.size());
    for (size_t k = 0; k < arrays.size(); ++k) {
      const auto& [sort, model, place, size] = shortcut.gradients[k];
      if (sort == Shortcut::Gradient::kNew) arrays[k] = array_like(*model, segment.promise(place.slot, size));
      if (sort == Shortcut::Gradient::kAdded)
        leaves_[k].old->array->storage->awaited = true, leaves_[k].old->mark_written();
    }
    for (size_t k = 0; k < arrays.size(); ++k) {
      if (arrays[k]) gradient(k) = new_tensor(std::move(arrays[k]), false);
    }
    for (const Pass::Task& task : pass_.tasks()) {
      if (task.runs && task.node->role == Node::kRules && !pass_.options.keep) free_saved(*task.node);
    }
  }

  // After the engine has run the pass from `start`, without a break.
  std::unique_ptr<Shortcut> find_shortcut(const Step& start) {
    auto shortcut = std::make_unique<Shortcut>();
    shortcut->end = session_.cursor_;
    shortcut->scalars.assign(session_.segment_.scalars.begin() + lookup_.scalar_count, session_.segment_.scalars.end());
    for (int saved = 0; saved < std::ssize(scalars_); ++saved) {
      const bool is_free = is_only_passed_on(scalars_[saved], start);
      shortcut->saved_scalars.push_back(is_free ? std::nullopt : std::optional(scalars_[saved].real));
      for (int place = 0; is_free && place < std::ssize(shortcut->scalars); ++place) {
        if (shortcut->scalars[place] == scalars_[saved].value) shortcut->passed_on.emplace_back(place, saved);
      }
    }
    for (const Step* step = shortcut->end; step != &start; step = step->parent) {
      const Operation& operation = *step->operation;
      const bool has_new_input = step->slot_count != step->parent->slot_count + std::ssize(operation.results);
      if (has_new_input || (operation.target && !may_write(step->places.back().slot, start))) return nullptr;
      if (operation.bounds) shortcut->checked.push_back(step);
    }
    for (size_t k = 0; k < (pass_.options.accumulates ? leaves_.size() : pass_.captured.size()); ++k) {
      Shortcut::Gradient found;
      const Tensor* const grad = gradient(k);
      if (const Tensor* old = pass_.options.accumulates ? leaves_[k].old.get() : nullptr) {
        if (grad != old) return nullptr;
        if (old->was_written_after(began_at_)) found.sort = Shortcut::Gradient::kAdded;
      } else if (grad) {
        const Storage& storage = *grad->array->storage;
        const auto shares = [&](const auto& other) { return other.model && other.place.slot == storage.slot; };
        if (storage.holder != &session_ || storage.slot < start.slot_count || grad->array->offset ||
            grad->array->is_lazy() || grad->type != host::tensor_type ||
            std::ranges::any_of(shortcut->gradients, shares)) {
          return nullptr;
        }
        found = {Shortcut::Gradient::kNew, model_of(*grad->array), {storage.slot, 0}, storage.size};
      }
      shortcut->gradients.push_back(std::move(found));
    }
    return shortcut;
  }

 private:
  struct Leaf {
    Ref<Tensor> tensor, old;
  };

  struct SavedScalar {
    Ref<Object> value;
    double real;
    const Recipe* recipe;
  };

  // Whether it is known by its identity, no Python saw it, and no call's key holds it.
  bool is_only_passed_on(const SavedScalar& saved, const Step& start) const {
    constexpr double kSharedInts = 257;  // The host has one object for each.
    if (host::sort_of(saved.value) == Sort::kInt && std::abs(saved.real) < kSharedInts) return false;
    if (std::ranges::count_if(scalars_, [&](const SavedScalar& each) { return each.value == saved.value; }) > 1)
      return false;
    for (const Recipe::Step& rule : saved.recipe->steps) {
      if (rule.programs.empty() || std::ranges::any_of(rule.programs, [](const auto& each) { return !each.second; }))
        return false;
      for (const auto& each : rule.programs) {
        if (std::ranges::any_of(each.second->calls,
                                [](const auto& call) { return call.primitive->family != Primitive::kPointwise; }))
          return false;
      }
    }
    for (const Step* step = session_.cursor_; step != &start; step = step->parent) {
      if (step->operation->plan && !step->operation->plan->is_vector_op) return false;
    }
    return true;
  }

  Ref<Tensor>& gradient(size_t k) { return pass_.options.accumulates ? leaves_[k].tensor->grad : pass_.captured[k]; }

  bool may_write(int slot, const Step& start) const {
    return slot >= start.slot_count || std::ranges::any_of(leaves_, [&](const Leaf& leaf) {
             return leaf.old && leaf.old->array->storage->slot == slot;
           });
  }

  void add(int64_t word) { lookup_.key.push_back(word); }
  void add(const void* lasting) { add(reinterpret_cast<intptr_t>(lasting)); }

  bool read(std::span<Tensor* const> seeds) {
    add(pass_.options.keep | pass_.options.accumulates << 1 | int(default_dtype) << 2), add(pass_.tasks().size());
    pass_.spell_edges(lookup_.key);
    for (Tensor* seed : seeds) {
      if (!seed || !read_tensor(*seed, *seed->array, false)) return false;
    }
    return std::ranges::all_of(pass_.tasks(), [&](const Pass::Task& task) { return read_node(task); });
  }

  bool read_tensor(const Tensor& tensor, const Array& array, bool written) {
    return !tensor.wrap && !tensor.inference && lookup_.add_operand(array, written);
  }

  bool read_node(const Pass::Task& task) {
    Node& node = *task.node;
    if (node.hooks || node.freed || node.role == Node::kHosted) return false;
    add(node.role | task.runs << 8 | task.is_useful << 9 | node.shape.size() << 10 | int64_t{node.index} << 20);
    add(node.kind ? node.kind->number : -node.result_count), lookup_.key.append(node.shape);
    if (!task.runs || node.role == Node::kOutput) return true;
    if (node.role == Node::kLeaf) return read_leaf(node);
    add(node.recipe);
    return std::ranges::all_of(node.saved, [&](const Saved& saved) {
      if (saved.sort == Saved::kTensors) {
        Args items;
        host::read_items(saved.value, items), add(items.size());
        return std::ranges::all_of(items, [&](Object* item) { return read_saved(node, item, nullptr); });
      }
      return saved.sort != Saved::kPacked && read_saved(node, saved.value, saved.array);
    });
  }

  bool read_saved(const Node& node, Object* value, const Array* as_it_was) {
    if (const Tensor* tensor = as_tensor(value)) {
      return !tensor->was_written_after(node.time) &&
             read_tensor(*tensor, as_it_was ? *as_it_was : *tensor->array, false);
    }
    const Sort sort = host::sort_of(value);
    const bool varies =
        sort == Sort::kFloat || (sort == Sort::kInt && node.recipe->primitive->family == Primitive::kPointwise &&
                                 std::abs(double(host::read_number(value).whole)) < 1e15);
    if (varies) add(-int64_t(sort)), scalars_.push_back({value, host::read_number(value).real, node.recipe});
    return varies || lookup_.add_constant(value);
  }

  bool read_leaf(Node& node) {
    const Ref<Tensor> leaf = node.leaf && node.saved.empty() ? node.leaf->lock() : nullptr;
    if (!leaf || leaf->node != &node || leaf->wrap) return false;
    add(leaf->array->ndim | bool(leaf->grad) << 8), lookup_.key.append(leaf->array->layout);
    leaves_.push_back({leaf, leaf->grad});
    const Tensor* const old = leaf->grad;
    return !old || (old->is_plainly_writable(thread_state()) && read_tensor(*old, *old->array, true));
  }

  Session& session_;
  Pass& pass_;
  Session::Lookup lookup_;
  const int64_t began_at_ = tick();
  Small<SavedScalar, 16> scalars_;
  Small<Leaf, 16> leaves_;
};

void Session::run(Pass& pass, std::span<Tensor* const> seeds) {
  const ThreadState& state = thread_state();
  const bool is_watched = state.level || state.function_modes || state.inference || anomaly_detector;
  const Switched inside(in_backward_, true);
  if (pass.options.create_graph || is_watched || pass.tasks().size() > kLongestTrace / 2 || !is_ready_to_defer()) {
    return ++breaks_, pass.run_nodes(seeds);
  }
  struct Reusing {
    Segment& segment;
    explicit Reusing(Segment& segment) : segment(segment) { segment.reuse_copies(true); }
    ~Reusing() { segment.reuse_copies(false); }
  } reusing(segment_);
  BackwardSignature signature(*this, pass);
  Step* const start = signature.enter(seeds);
  if (!start) return segment_.reuse_copies(false), ++breaks_, pass.run_nodes(seeds);
  if (start->shortcut && signature.can_take(*start->shortcut)) return signature.take(*start->shortcut);

  const int64_t breaks = breaks_;
  pass.run_nodes(seeds);
  // Numbers that keep changing would make every new shortcut a waste.
  if (breaks_ == breaks && std::has_single_bit(uint64_t(++start->shortcut_misses))) {
    start->shortcut = signature.find_shortcut(*start);
  }
}

}  // namespace rushlight::graph

#include "components/table.hpp"

namespace rpf {
namespace {

constexpr std::size_t kTogether = 4, kBlockRows = 256, kFewRows = 4, kRowsPerCheck = 1 << 16;

// Up to so many cuts, comparing many rows with each at once beats looking up every row.
constexpr std::size_t kFewCuts = 20;

}  // namespace

Table::Table(const Corners& corners, const PredictorSet& set,
             const std::vector<std::vector<Cell>>& cuts, std::span<const Cell> ends)
    : set_(set), n_scores_(corners.n_scores) {
  grid_.lay_out(cuts, ends);
  table_.resize(grid_.size() * n_scores_);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    std::size_t place = 0;
    for (std::size_t a = 0; a < set.size(); ++a) place += grid_.offset(a, corners.cells(i)[a]);
    for (std::size_t v = 0; v < n_scores_; ++v) {
      table_[place * n_scores_ + v] += corners.weights(i)[v];
    }
  }
  grid_.accumulate(table_.data(), n_scores_);

  for (std::size_t a = 0; a < set.size(); ++a) {
    for (std::size_t j = 1; j < cuts[a].size() && steps_.size() <= kFewCuts; ++j) {
      const auto stride = static_cast<std::int32_t>(grid_.offset(a, cuts[a][1]) * n_scores_);
      steps_.push_back({set[a], cuts[a][j] - 1, stride});
    }
  }
  if (steps_.size() > kFewCuts) steps_ = {};
}

void Table::evaluate(const Axes& rows, Fixed* scores, Workers& workers) const {
  add_all(std::array{this}, rows.cells, scores, workers);
}

void Table::find_entries(Cells cells, std::size_t first, std::size_t n_rows,
                         std::int32_t* places) const {
  using V = Vector<Cell>;
  std::size_t done = 0;
  [&]<std::size_t... kPart>(std::index_sequence<kPart...>) {
    constexpr std::size_t kRun = sizeof...(kPart) * V::kLanes;
    static constexpr Cell kZeros[kRun] = {};
    for (; !steps_.empty() && done + kRun <= n_rows; done += kRun) {
      std::array sums{V(kZeros + kPart)...};
      for (const auto [k, below, stride] : steps_) {
        const Cell* const column = cells[k] + first + done;
        ((sums[kPart].lanes += V(column + kPart * V::kLanes).lanes > below ? stride : 0), ...);
      }
      (sums[kPart].store(places + done + kPart * V::kLanes), ...);
    }
  }(std::make_index_sequence<8>());
  std::array<const Cell*, kMaxGridOrder> columns;
  for (std::size_t a = 0; a < set_.size(); ++a) columns[a] = cells[set_[a]] + first + done;
  grid_.for_rows({columns.data(), set_.size()}, n_rows - done,
                 [=, n_scores = n_scores_](std::size_t row, std::size_t place) {
                   places[done + row] = static_cast<std::int32_t>(place * n_scores);
                 });
}

const Fixed* Table::entry(Cells cells, std::size_t row) const {
  std::size_t place = 0;
  for (std::size_t a = 0; a < set_.size(); ++a) place += grid_.offset(a, cells[set_[a]][row]);
  return &table_[place * n_scores_];
}

void Table::add_all(std::span<const Table* const> tables, Cells cells, Fixed* scores,
                    Workers& workers) {
  if (tables.empty()) return;
  with_width(tables[0]->n_scores_, [&](auto n_scores) {
    if (cells.cols <= kFewRows) {
      for (const Table* table : tables) {
        for (std::size_t row = 0; row < cells.cols; ++row) {
          add_items(scores + row * n_scores, n_scores, table->entry(cells, row));
        }
      }
      return;
    }
    std::int32_t places[kTogether][kBlockRows];
    for (std::size_t first = 0; first < cells.cols; first += kBlockRows) {
      if ((first + kBlockRows) % kRowsPerCheck == 0) workers.check();
      const std::size_t n_rows = std::min(kBlockRows, cells.cols - first);
      const auto add = [&]<std::size_t... kEach>(const Table* const* some,
                                                 std::index_sequence<kEach...>) {
        (some[kEach]->find_entries(cells, first, n_rows, places[kEach]), ...);
        const std::array values{some[kEach]->table_.data()...};
        Fixed* target = scores + first * n_scores;
        for (std::size_t row = 0, end = n_rows; row < end; ++row, target += n_scores) {
          add_items(target, n_scores, values[kEach] + places[kEach][row]...);
        }
      };
      std::size_t i = 0;
      for (; i + kTogether <= tables.size(); i += kTogether) {
        add(&tables[i], std::make_index_sequence<kTogether>());
      }
      for (; i < tables.size(); ++i) add(&tables[i], std::make_index_sequence<1>());
    }
  });
}

}  // namespace rpf

//! Summing up many values in one.

/// The value that lies `share` of the way through `values` in order, between two if need be.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let rank = values.len().checked_sub(1).expect("at least one value") as f64 * share;
    let (below, above) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_value_or_halfway_between_two() {
        assert_eq!(quantile([7.0], 0.5), 7.0);
        assert_eq!(quantile([9.0, 1.0, 2.0], 0.5), 2.0);
        assert_eq!(quantile([9.0, 1.0, 2.0, 4.0], 0.5), 3.0);
    }
}

//! Telling ids from literals by arithmetic, since no processor can predict a branch on that.

/// `is_id` as ones and zeros. The compiler turns arithmetic on a `bool` back into a branch.
pub(crate) fn as_factors(is_id: &[bool]) -> &[u8] {
    bytemuck::cast_slice(is_id)
}

/// `word` times `factor`, as an index. Unlike a product, shifts have no overflow to check.
#[inline(always)]
pub(crate) fn id_or_zero(word: u32, factor: u8) -> usize {
    (word & ((factor as i32) << 31 >> 31) as u32) as usize
}

/// Replaces each id among `words` with `numbers[id]`. `numbers[0]` must be 0.
pub(crate) fn renumber(mut words: &mut [u32], mut factors: &[u8], numbers: &[u32]) {
    macro_rules! renumber {
        ($($word:ident $factor:ident),*) => {
            // Patterns cost no bounds check, even unoptimised.
            while let [$($factor,)* more @ ..] = factors {
                let [$($word,)* rest @ ..] = words else { return };
                $(let id = id_or_zero(*$word, *$factor);
                *$word ^= id as u32 ^ numbers[id];)*
                words = rest;
                factors = more;
            }
        };
    }
    renumber!(a of_a, b of_b, c of_c, d of_d, e of_e, f of_f, g of_g, h of_h);
    renumber!(a of_a);
}

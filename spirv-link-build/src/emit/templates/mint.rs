
like_array! {
    ::mint::Vector2<f32>: [f32; 2], Self::from, Self::into;
    ::mint::Vector3<f32>: [f32; 3], Self::from, Self::into;
    ::mint::Vector4<f32>: [f32; 4], Self::from, Self::into;
    ::mint::Vector2<f64>: [f64; 2], Self::from, Self::into;
    ::mint::Vector3<f64>: [f64; 3], Self::from, Self::into;
    ::mint::Vector4<f64>: [f64; 4], Self::from, Self::into;
    ::mint::Vector2<i32>: [i32; 2], Self::from, Self::into;
    ::mint::Vector3<i32>: [i32; 3], Self::from, Self::into;
    ::mint::Vector4<i32>: [i32; 4], Self::from, Self::into;
    ::mint::Vector2<u32>: [u32; 2], Self::from, Self::into;
    ::mint::Vector3<u32>: [u32; 3], Self::from, Self::into;
    ::mint::Vector4<u32>: [u32; 4], Self::from, Self::into;
    ::mint::ColumnMatrix2<f32>: [[f32; 2]; 2], Self::from, Self::into;
    ::mint::ColumnMatrix3<f32>: [[f32; 3]; 3], Self::from, Self::into;
    ::mint::ColumnMatrix4<f32>: [[f32; 4]; 4], Self::from, Self::into;
}

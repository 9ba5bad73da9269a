kernel void saxpy(int n, float a, global const float *x, global float *y)
{
	local float tile[64];

	tile[n] = x[0];
	__builtin_amdgcn_s_barrier();
	y[n] = a * tile[63 - n];
}

/* Too few registers for what it keeps live. */
kernel __attribute__((amdgpu_num_vgpr(24))) void spill(volatile global float *data)
{
	const int at = __builtin_amdgcn_workitem_id_x();
	float kept[48];

#pragma unroll
	for (int i = 0; i < 48; i++)
		kept[i] = data[at + i];
#pragma unroll
	for (int i = 0; i < 48; i++)
		data[at + i] = kept[47 - i];
}
